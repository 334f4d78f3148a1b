#!/bin/bash
# Prints the manual page: archrig.1.in, with each command's section made from its --help.
#
# usage: manual.sh ARCHRIG
set -euo pipefail

archrig=$1

# The help's paragraphs are: the usage, the summary, the options if any, then prose and examples.
describe() {
	echo ".SS archrig $1"
	"$archrig" "$1" --help | sed "s/\\\\/\\\\e/g; s/-/\\\\-/g; s/'/\\\\(aq/g; s/^\\./\\\\\\&./" | awk '
		function end_example() { if (in_example) print ".EE\n.RE"; in_example = 0 }
		NR == 1 { sub(/^usage: /, ""); print ".B " $0; next }
		/^$/ { end_example(); starts_paragraph = 1; next }
		match($0, /^  (\\-., |    )\\-\\-[^ ]+ [^ ]*/) {
			form = substr($0, 1, RLENGTH); text = substr($0, RLENGTH + 1)
			gsub(/^ +| +$/, "", form); sub(/^ +/, "", text)
			print ".TP\n.B " form "\n\\&" text
			next
		}
		starts_paragraph { print ".PP"; starts_paragraph = 0 }
		/^  / { if (!in_example) print ".RS 4\n.EX"; in_example = 1; print "\\&" substr($0, 3); next }
		{ end_example(); print }
		END { end_example() }'
}

version=$("$archrig" --version)
while IFS= read -r line; do
	if [[ $line == @COMMANDS@ ]]; then
		for command in $("$archrig" --help | awk '/^  [a-z]/ { print $1 }'); do
			describe "$command"
		done
	else
		printf '%s\n' "${line/@VERSION@/$version}"
	fi
done <"$(dirname "$0")/archrig.1.in"
