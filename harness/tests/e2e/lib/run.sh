#!/bin/bash
# Runs one end-to-end test in a scratch directory, with guests of its own.
#
# usage: run.sh FILE/FUNCTION        for test_FUNCTION in harness/tests/e2e/FILE.sh
set -Eeuo pipefail

ROOT=$(cd "$(dirname "$0")/../../../.." && pwd)
export ROOT
# shellcheck source=helpers.sh
source "$ROOT/harness/tests/e2e/lib/helpers.sh"
# shellcheck source=/dev/null
source "$ROOT/harness/tests/e2e/${1%/*}.sh"

SCRATCH=$(mktemp -d)
mkdir -m 700 "$SCRATCH"/{work,runtime,tmp,config,cache}

# Only the images are shared with the user's cache, since they take minutes to build.
IMAGES=${ARCHRIG_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/archrig}/images
ln -s "$IMAGES" "$SCRATCH/cache/images"
export ARCHRIG_CACHE=$SCRATCH/cache XDG_RUNTIME_DIR=$SCRATCH/runtime TMPDIR=$SCRATCH/tmp
export XDG_CONFIG_HOME=$SCRATCH/config PATH=$ROOT/build:$PATH
# GCC 12's sanitizer guesses the size of libvirt's thread-local blocks from their address, and a
# wrong guess crashes the leak check. That check scans them anyway, as the loader's allocations.
export ASAN_OPTIONS=exitcode=99:intercept_tls_get_addr=0 UBSAN_OPTIONS=print_stacktrace=1
unset ARCHRIG_TARGETS ARCHRIG_LINGER NO_COLOR MAKEFLAGS MFLAGS MAKELEVEL GITHUB_ACTIONS

finish() {
	local job
	for job in $(jobs -p); do
		kill -KILL "$job" 2>/dev/null || true
	done
	if declare -F clean_up >/dev/null; then
		clean_up || true
	fi
	archrig guests stop
	rm -rf "$SCRATCH"
}
trap finish EXIT
trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR

cd "$SCRATCH/work"
"test_${1##*/}"
