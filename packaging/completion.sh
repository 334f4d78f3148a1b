# shellcheck shell=bash
# Completion for archrig. Commands, actions and options come from its --help.

_archrig_commands() {
	"$1" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }'
}

# _archrig_values PROGRAM OPTION NAME: what can stand for NAME. Fails where a file can.
_archrig_values() {
	case $2:$3 in
	*:TARGET*) "$1" targets 2>/dev/null | awk 'NR > 1 { print $1 } END { print "x86 default all" }' ;;
	--format:* | --protocol:*) "$1" run "$2=?" 2>&1 | sed 's/.* one of //; s/,//g' || true ;;
	*:FILE* | *:DIR* | *:RESULTS) return 1 ;;
	esac
}

_archrig() {
	local program=${1/#\~/$HOME} current=$2 previous=$3 help value words prefix=''
	COMPREPLY=()
	# Bash breaks --name=value into three words.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $current != = ]] || current=''

	if ((COMP_CWORD == 1)); then
		words="$(_archrig_commands "$program") help --help --version"
	elif [[ ${COMP_WORDS[1]} == help ]]; then
		words=$(_archrig_commands "$program")
	else
		help=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null) || return 0
		value=$(awk -v option="$previous" '/^  (-., |    )--/ {
			long = substr($0, 7); split(long, part, / /)
			if (option == part[1] || option "," == $1) print part[2] }' <<<"$help")
		if [[ $value ]]; then
			words=$(_archrig_values "$program" "$previous" "$value") || return 0
			compopt +o default 2>/dev/null
			[[ $current != *,* ]] || prefix=${current%,*},
		elif [[ $current == -* ]]; then
			words="$(sed -nE 's/^  (-., |    )(--[a-z0-9-]+).*/\2/p' <<<"$help") --help"
		elif ((COMP_CWORD == 2)); then
			words=$(sed -nE '1s/^usage: archrig [a-z]+ \[?([a-z]+(\|[a-z]+)+).*/\1/p' <<<"$help" | tr '|' ' ')
		fi
	fi
	# compgen -W would expand the words, and a target's name is the user's text.
	local word candidates
	read -rd '' -a candidates <<<"${words-}"
	for word in "${candidates[@]}"; do
		[[ $prefix$word != "$current"* ]] || COMPREPLY+=("$prefix$word")
	done
}

complete -o default -F _archrig archrig
