#!/bin/bash
# A git hook that refuses a push unless each pushed commit passes `archrig run`.
#
#   install -m 755 pre-push.sh .git/hooks/pre-push
#   git config archrig.arguments '-t ppc32,sparcv9 tests/'     # optional
set -euo pipefail

read -rd '' -a arguments < <(git config archrig.arguments) || true
repository=$(git rev-parse --path-format=absolute --git-common-dir)
copy=$repository/archrig/tree results=$repository/archrig/results

# What is pushed is a commit, not the work tree. The copy stays, so that its builds are reused.
test_commit() (
	mapfile -t variables < <(git rev-parse --local-env-vars)
	unset "${variables[@]}"
	{ [[ -d $copy/.git ]] || git clone -q --shared --no-checkout "$repository" "$copy"; } &&
		cd "$copy" &&
		git checkout -q --force --detach "$1" &&
		git clean -qffdx &&
		git submodule -q update --init --recursive &&
		rm -rf "$results" &&
		archrig run --results "$results" "${arguments[@]}"
)

mkdir -p "$repository/archrig"
exec 9>"$repository/archrig/lock"
flock 9

declare -A tested
while read -r _ commit remote_ref _; do
	# All zeros deletes the remote's branch.
	[[ $commit == *[1-9a-f]* && -z ${tested[$commit]-} ]] || continue
	tested[$commit]=yes
	if ! test_commit "$commit" </dev/null 9>&-; then
		echo "archrig: not pushing $remote_ref; 'git push --no-verify' overrides this" >&2
		exit 1
	fi
done
