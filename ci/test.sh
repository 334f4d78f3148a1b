#!/bin/bash
# Runs the tests, several at once, and ends with "N passed, N failed".
#
# usage: ci/test.sh [PATTERN...]
#
# A test is lint/NAME, unit/PROGRAM, or e2e/FILE/FUNCTION; a pattern is any part of that.
# With none, all run. The programs must be built: `make test TESTS=PATTERN` does both.
set -euo pipefail
cd "$(dirname "$0")/.."

list_tests() {
	local file
	for file in harness/tests/e2e/*.sh; do
		sed -nE "s|^test_(\w+)\(\).*|e2e/$(basename "$file" .sh)/\1|p" "$file"
	done
	printf 'lint/%s\n' tidy format shell layers agent
	for file in harness/tests/unit/test_*.c; do
		echo "unit/$(basename "$file" .c)"
	done
}

# Prints one line, and records "PASSED FAILED SKIPPED" and the log of a failure.
run_one() {
	local name=$1 log=$LOGS/${1//\//-} start=$SECONDS status=0 counts='1 0 0' word=ok
	case $name in
	lint/*) ci/lint.sh "${name#lint/}" ;;
	unit/*) "build/tests/${name#unit/}" ;;
	e2e/*) timeout --kill-after=10 900 harness/tests/e2e/lib/run.sh "${name#e2e/}" ;;
	esac >"$log" 2>&1 </dev/null || status=$?
	if ((status == 77)); then
		counts='0 0 1' word=skip
	elif ((status != 0)); then
		counts='0 1 0' word=FAILED
	elif [[ $name == unit/* ]]; then
		counts="$(grep '^ok' "$log" | grep -vc '# SKIP') 0 $(grep -c '^ok.*# SKIP' "$log")"
	fi
	echo "$counts" >"$log.counts"
	printf '%-7s %s (%d s)\n' "$word" "$name" $((SECONDS - start))
	case $word in
	skip) tail -n 1 "$log" | sed 's/^/    /' ;;
	FAILED) { printf '\nFAILED  %s\n' "$name" && tail -n 40 "$log" | sed 's/^/    /'; } >"$log.failure" ;;
	esac
}

patterns=()
for pattern in "${@-}"; do
	patterns+=(-e "$pattern")
done
if ! selected=$(list_tests | grep -F "${patterns[@]}"); then
	echo "no test matches: $*" >&2
	exit 2
fi

LOGS=$(mktemp -d)
trap 'rm -rf "$LOGS"' EXIT
export LOGS
export -f run_one

# Before any test's clock runs.
if grep -q '^e2e/' <<<"$selected"; then
	build/archrig images build -t all >/dev/null
fi

# Tests spend much of their time asleep, waiting out limits.
xargs -P "${TEST_JOBS:-$(($(nproc) + 1))}" -I{} bash -c 'run_one "$1"' test {} <<<"$selected" || true

# Last, where a reader of a long log looks first.
find "$LOGS" -name '*.failure' -exec cat {} +
cat "$LOGS"/*.counts | awk -v planned="$(wc -l <<<"$selected")" '
	{ passed += $1; failed += $2; skipped += $3 }
	END {
		failed += planned - NR
		printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
		exit failed > 0
	}'
