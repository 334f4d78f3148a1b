#!/bin/bash
# Fuzzes our parsers with libFuzzer, under ASan and UBSan: all of harness/tests/fuzz/, or those named.
# Each gets FUZZ_SECONDS. What it learns stays in build/fuzz/corpus/ for the next time.
#
# usage: ci/fuzz.sh [PARSER...]
set -euo pipefail
cd "$(dirname "$0")/.."

out=build/fuzz
make -s -j"$(nproc)" BUILD=$out CC=clang WARNINGS= $out/fuzzer \
	SANITIZERS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

parsers=("$@")
(($# > 0)) || mapfile -t parsers < <(env -u FUZZ_PARSER $out/fuzzer)

# Several of them write files for each input.
TMPDIR=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$TMPDIR"' EXIT
export TMPDIR G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1

status=0
for parser in "${parsers[@]}"; do
	corpus=$out/corpus/$parser log=$out/$parser.log
	mkdir -p "$corpus"
	if FUZZ_PARSER=$parser FUZZ_CORPUS=$corpus nice $out/fuzzer -max_total_time="${FUZZ_SECONDS:-100}" \
		-max_len=8192 -timeout=60 -malloc_limit_mb=256 -artifact_prefix="$out/$parser-" "$corpus" \
		>"$log" 2>&1; then
		printf 'ok      %-9s %s\n' "$parser" "$(grep -a '^Done' "$log")"
	else
		status=1
		printf 'FAILED  %-9s to try an input again: FUZZ_PARSER=%s %s FILE\n' "$parser" "$parser" $out/fuzzer
		grep -av '^#[0-9]' "$log" | tail -n 60 | cut -c1-200 | sed 's/^/    /'
	fi
done
exit "$status"
