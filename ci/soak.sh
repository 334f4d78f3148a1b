#!/bin/bash
# The long tests in harness/tests/e2e/soak/: seeded kills and freezes, and leaks and drift.
#
# usage: [SOAK_SEEDS='7 42'] [SOAK_JOBS=500] [TEST_TARGETS=ppc64] ci/soak.sh [trials|farm|drift]...
set -euo pipefail
cd "$(dirname "$0")/.."

(($# > 0)) || set -- trials farm drift
build/archrig images build >/dev/null
status=0
for part; do
	harness/tests/e2e/lib/run.sh "soak/$part/$part" </dev/null || status=1
done
exit "$status"
