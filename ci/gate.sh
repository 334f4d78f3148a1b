#!/bin/bash
# The steps of a CI job that gates a user's project on one target. Run it in the project.
#
# usage: gate.sh key TARGET                    prints a name for the cache of its images
#        gate.sh prepare TARGET FILE           installs packages, builds archrig, and takes the
#                                              images from FILE, or builds them and writes it
#        gate.sh run TARGET DIR [ARGUMENT...]  runs into DIR, and leaves the reports there
set -euo pipefail

source=$(realpath "$(dirname "$0")/..")
archrig=$source/build/archrig

step_key() {
	local digest
	digest=$(cd "$source" && find images targets harness/agent harness/wire -type f -print0 |
		LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
	echo "archrig-images-${1//[^A-Za-z0-9_]/-}-${digest:0:16}"
}

step_prepare() {
	local target=$1 file=$2
	"$source/ci/setup.sh" targets "$target"
	if [[ -f $file ]] && "$archrig" images import -t "$target" -- "$file"; then
		return
	fi
	"$source/ci/setup.sh" images
	mkdir -p -- "$(dirname -- "$file")"
	"$archrig" images export -t "$target" -- "$file"
}

# A report exits as the run did, and a failed run needs its reports most. A job may be one shard.
step_run() {
	local target=$1 results=$2 status=0 report
	shift 2
	"$archrig" run -t "$target" --results "$results" "$@" || status=$?
	"$archrig" guests stop
	((status != 2)) || return "$status"
	for report in junit:junit.xml html:report.html markdown:summary.md; do
		"$archrig" report --partial --format "${report%:*}" -- "$results" >"$results/${report#*:}" || true
	done
	if [[ ${GITHUB_ACTIONS-} == true ]]; then
		"$archrig" report --partial --format github -- "$results" || true
		cat -- "$results/summary.md" >>"$GITHUB_STEP_SUMMARY"
	fi
	return "$status"
}

case ${1-}:$# in
key:2 | prepare:3 | run:[3-9] | run:??) "step_$1" "${@:2}" ;;
*)
	sed -n '4,7s/^# //p' "$0" >&2
	exit 2
	;;
esac
