# shellcheck shell=bash
# What end-to-end tests share. `archrig` is the real build, and `archrig-checked` the one with
# sanitizers. A test file may define clean_up(), which runs however the test ends.

export PROGRAMS=$ROOT/harness/tests/e2e/programs
export DEFAULT_TARGETS='ppc32 ppc64 sparcv9 i386 x86_64'

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "$*"
	exit 77
}

# expect_status STATUS COMMAND...: leaves the command's stdout in $OUT and its stderr in $ERR.
expect_status() {
	local wanted=$1 status=0
	shift
	OUT=$SCRATCH/out ERR=$SCRATCH/err
	"$@" >"$OUT" 2>"$ERR" || status=$?
	if ((status != wanted)); then
		tail -n 40 "$OUT" "$ERR" >&2
		fail "exit status $status, not $wanted: $*"
	fi
}

# run_cases STATUS ARGUMENT...: a run under the sanitizers, into a new directory $RESULTS.
run_cases() {
	local wanted=$1
	shift
	RESULTS=$(mktemp -d "$SCRATCH/results.XXXXXX")
	expect_status "$wanted" archrig-checked run --results "$RESULTS" "$@"
}

# expect_results FILTER: jq's FILTER is true of every result of the last run, and there is one.
# With a first argument of CASE, only of that case's.
expect_results() {
	local name='' offenders
	(($# == 1)) || { name=$1 && shift; }
	offenders=$(jq -c --arg name "$name" '
		def functions: [.frames[].function];
		def calls($names): (functions | map(select(IN($names[])))) == $names;
		def summary: .diagnosis.summary;
		[.results[] | select($name == "" or .case == $name)]
		| if length == 0 then "no result" else .[] | select((try ('"$1"') catch false) | not) end
		| (.diagnosis.threads[]?.frames |= map(.function))? // . | del(.diagnosis.spin?, .diagnosis.crash?)' \
		"$RESULTS/results.json")
	[[ -z $offenders ]] || fail "not true of ${name:-every case}: $1"$'\n'"${offenders:0:4000}"
}

expect_equal() {
	[[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}

# expect_in FILE PATTERN, and its opposite, with an extended regular expression.
expect_in() {
	grep -qaE -e "$2" "$1" || fail "no '$2' in: $(head -c 4000 "$1")"
}

expect_not_in() {
	! grep -aE -e "$2" "$1" || fail "'$2' is in $1"
}

# expect_refusal PATTERN ARGUMENT...: archrig says one line that matches, and exits with 2.
expect_refusal() {
	local pattern=$1
	shift
	expect_status 2 archrig-checked "$@"
	expect_in "$ERR" "^archrig: .*$pattern"
	expect_equal "$(wc -l <"$ERR")" 1
}

# await COMMAND...: waits up to two minutes for it to succeed.
await() {
	local deadline=$((SECONDS + 120))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "never true: $*"
		sleep 0.05
	done
}

triplet_of() {
	archrig toolchain cmake -t "$1" | sed -n 's/^set(CMAKE_C_COMPILER \(.*\)-gcc)/\1/p'
}

# cross_cc TARGET ARGUMENT...
cross_cc() {
	"$(triplet_of "$1")-gcc" -O2 -g -pthread "${@:2}"
}

# The keepers and QEMUs of this test.
guest_processes() {
	local pid
	for pid in $(pgrep '^(archrig-keeper|qemu-system)'); do
		if grep -qzxF "XDG_RUNTIME_DIR=$XDG_RUNTIME_DIR" "/proc/$pid/environ" 2>/dev/null; then
			echo "$pid"
		fi
	done
}

process_named() {
	ps -e -o pid=,comm= | awk -v name="$1" 'index($2, name) == 1 { print $1 }' | grep -Fx -f <(guest_processes) || true
}

nothing_is_left() {
	[[ -z $(guest_processes) && -z $(find "$XDG_RUNTIME_DIR" "$TMPDIR" -mindepth 1) ]]
}
