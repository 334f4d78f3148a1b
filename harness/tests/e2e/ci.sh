# shellcheck shell=bash
# A user's project behind the gate, and the templates in ci/.

# shellcheck source=lib/formats.sh
source "$ROOT/harness/tests/e2e/lib/formats.sh"
# shellcheck source=lib/checkout.sh
source "$ROOT/harness/tests/e2e/lib/checkout.sh"

outcomes() {
	jq -c '[.results[] | [.case, .target, .verdict, .as_expected, .diagnosis.culprit, .contrast]] | sort' "$1"
}

test_a_branch_that_hangs_on_big_endian_targets() {
	make_project
	cd project || return
	run_cases 0 tests
	local main=$RESULTS shard status worst=0
	render 0 "$main"

	git switch -q flag
	run_cases 1 tests --timeout 2 --baseline "$main"
	expect_results low_byte 'if .target | IN("ppc32", "ppc64", "sparcv9")
		then .verdict == "hang" and .diagnosis.culprit == "await_flag" else .verdict == "pass" end'
	render 1 "$RESULTS"
	expect_in_every_format 'running in await_flag \(low_byte.c:8\).*big-endian'
	expect_equal "$(grep -c '^::error' report.github)" 1
	expect_in report.github '^::error file=tests/low_byte.c,line=8,title=low_byte on ppc32%2C ppc64 and sparcv9'

	for shard in 1 2 3; do
		status=0
		archrig run tests --timeout 2 --shard "$shard/3" --results "../shard-$shard" >/dev/null || status=$?
		worst=$((status > worst ? status : worst))
	done
	expect_equal "$worst" 1
	render 1 --baseline "$main" ../shard-{1,2,3}
	expect_equal "$(outcomes report.json)" "$(outcomes "$RESULTS/results.json")"
	expect_in_every_format await_flag
	expect_in report.junit 'name="sums"'

	# Where the checkout has another path, as in a later job.
	git clone -q . ../elsewhere
	cd ../elsewhere || return
	expect_status 1 archrig report --format github "$RESULTS"
	expect_in "$OUT" '^::error file=tests/low_byte.c,line=8,'
}

# Writes each block of shell in a YAML file to $SCRATCH/step-N, and lints it.
extract_steps() {
	awk -v prefix="$SCRATCH/step-" '
		{ match($0, /^ */) }
		depth && RLENGTH > depth { print >(prefix count); next }
		{ depth = 0 }
		/(run:|-) \|$/ { depth = RLENGTH; count++ }' "$1"
	shellcheck --shell=bash "$SCRATCH"/step-*
}

step() {
	bash -eo pipefail "$SCRATCH/step-$1"
}

test_github_action() {
	extract_steps "$ROOT/ci/github/action.yml"
	make_project
	cd project || return
	git switch -q flag
	export GITHUB_ACTIONS=true GITHUB_ACTION_PATH=$ROOT/ci/github GITHUB_WORKSPACE=$PWD
	export GITHUB_OUTPUT=$SCRATCH/outputs GITHUB_STEP_SUMMARY=$SCRATCH/summary
	export TARGET=ppc32 NAME=archrig ARGUMENTS=$'tests\n--timeout 1'
	step 1
	expect_in "$GITHUB_OUTPUT" '^key=archrig-images-ppc32-[0-9a-f]{16}$'
	step 2

	# The next job has only the cached file.
	export ARCHRIG_CACHE=$SCRATCH/second-cache
	expect_status 0 step 2
	expect_in "$OUT" 'ppc32 +built .*-imported'
	expect_status 1 step 3
	expect_in "$OUT" '^::error file=tests/low_byte.c,line=8,'
	expect_in "$GITHUB_STEP_SUMMARY" await_flag
	expect_in results/archrig-ppc32/report.html await_flag
	xmllint --noout results/archrig-ppc32/junit.xml
}

test_actionlint() {
	PATH+=:$ROOT/build/tools/actionlint/bin
	command -v actionlint >/dev/null || skip 'actionlint is not installed'
	git init -q .
	mkdir -p .github/workflows
	cp -r "$ROOT/ci/github" action
	sed 's|OWNER/archrig/ci/github@main|./action|' action/workflow.yml >.github/workflows/archrig.yml
	actionlint
}

test_gitlab_job() {
	extract_steps "$ROOT/ci/gitlab.yml"
	publish_archrig
	make_project
	cd project || return
	TARGET=ppc32 ARCHRIG_URL=file://$SCRATCH/archrig.git ARCHRIG_ARGUMENTS=tests expect_status 0 step 1
	expect_in results/archrig-ppc32/junit.xml 'classname="ppc32.sum" name="sums"'
	[[ -s .archrig/images-ppc32.tar ]] || fail 'nothing for the cache'
}

test_pre_push_hook() {
	make_project
	git init -q --bare remote
	cd project || return
	install -m 755 "$ROOT/ci/pre-push.sh" .git/hooks/pre-push
	git config archrig.arguments '-t ppc32 --timeout 1 tests'
	echo 'not committed' >>tests/sum.c
	git push -q ../remote main main:spare
	expect_status 1 git push ../remote flag
	expect_in "$OUT" await_flag
	git push -q ../remote :spare
	expect_equal "$(git -C ../remote for-each-ref --format='%(refname:short)')" main
	expect_equal "$(git status --porcelain --branch | xargs)" '## main M tests/sum.c'
}
