#!/bin/bash
# Runs the benchmarks in ci/bench/, or those named, and prints their figures.
#
# usage: [BENCH_TARGETS='ppc32 ppc64'] ci/bench.sh [NAME...]
set -euo pipefail

ROOT=$(cd "$(dirname "$0")/.." && pwd)
export ROOT PATH=$ROOT/build:$PATH LC_ALL=C
export BENCH_TARGETS=${BENCH_TARGETS:-ppc32 ppc64 sparcv9 i386 x86_64}
for file in "$ROOT"/ci/bench/*.sh; do
	# shellcheck source=/dev/null
	source "$file"
done

if (($# == 0)); then
	mapfile -t names < <(declare -F | sed -n 's/^declare -f bench_//p')
	set -- "${names[@]}"
fi

archrig images build -t "${BENCH_TARGETS// /,}" >/dev/null
SCRATCH=$(mktemp -d)
export XDG_RUNTIME_DIR=$SCRATCH
trap 'archrig guests stop; rm -rf "$SCRATCH"' EXIT

for name; do
	printf '\n== %s\n' "$name"
	mkdir "$SCRATCH/bench-$name"
	(cd "$SCRATCH/bench-$name" && "bench_$name")
	archrig guests stop
done
