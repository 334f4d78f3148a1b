# shellcheck shell=bash
# The gate: expectations, baselines, retries, reruns, shards and merging, on real guests.

# suite LINE...: an archrig.yml with these entries of `cases`.
suite() {
	{
		echo 'cases:'
		printf '  %s\n' "$@"
	} >archrig.yml
}

changes() {
	jq -c '.baseline | map_values(map(.case))' "${1:-$RESULTS/results.json}"
}

verdicts() {
	jq -c '[.results[] | [.case, .target, .verdict, .as_expected, .contrast]] | sort' "$1"
}

# start_run RESULTS ARGUMENT...: in the background, as $RUN.
start_run() {
	RESULTS=$1
	archrig run --results "$@" >"$SCRATCH/background" 2>&1 &
	RUN=$!
}

test_expectations() {
	suite 'known: {command: exit 1, expect: {reason: a bug}}' \
		'mended: {command: exit 0, expect: {reason: a bug}}' \
		'other: {command: exit 1, expect: {verdict: crash, reason: a bug}}' \
		'elsewhere: {command: exit 1, expect: {targets: ppc64, reason: a bug}}'
	run_cases 1 -t ppc32 --retries 1
	expect_results '.as_expected == (.case == "known")'
	expect_results mended '.attempts == null'
	expect_in "$OUT" 'delete that at .*archrig.yml:3'
	run_cases 0 -t ppc32 known
}

test_baseline() {
	suite 'same: {command: exit 0}' 'broken: {command: exit 0}' 'bad: {command: exit 1}' \
		'mended: {command: exit 1}' 'skipped: {command: exit 0}' 'vanished: {command: exit 0}' \
		'worse: {command: exit 1}' \
		'swapped: {command: "echo 1..2; echo not ok 1 - a; echo ok 2 - b"}'
	run_cases 1 -t ppc32,ppc64
	local before=$RESULTS
	run_cases 0 -t ppc32 --baseline "$before" --fail-fast
	expect_status 0 archrig-checked report --save-baseline saved "$before"
	expect_not_in saved/results.json "$SCRATCH|seconds"

	suite 'same: {command: exit 0}' 'broken: {command: exit 1}' 'bad: {command: exit 1}' \
		'mended: {command: exit 0}' 'skipped: {command: exit 77}' 'added: {command: exit 0}' \
		'worse: {command: kill -SEGV $$}' \
		'swapped: {command: "echo 1..2; echo ok 1 - a; echo not ok 2 - b"}'
	run_cases 1 -t ppc32 --baseline saved
	local wanted='{"regressed":["broken","skipped","worse","swapped"],"known":["bad"],'
	wanted+='"fixed":["mended"],"new":["added"],"gone":["vanished"]}'
	expect_equal "$(changes)" "$wanted"
	expect_in "$OUT" 'vanished on ppc32 is gone'
	expect_in "$OUT" 'fixed.*mended'

	# The directory alone gives the same answer, and another baseline gives its own.
	rm -r saved
	expect_status 1 archrig-checked report --format json "$RESULTS"
	expect_equal "$(changes "$OUT")" "$wanted"
	expect_status 1 archrig-checked report --format json "$RESULTS/results.json"
	expect_equal "$(changes "$OUT")" "$wanted"
	expect_status 0 archrig-checked report --baseline "$RESULTS" "$RESULTS/results.json"

	# Each by itself is enough to fail; a case that is not selected is not gone.
	run_cases 0 -t ppc32 --baseline "$before" same bad mended added
	run_cases 1 -t ppc32 --baseline "$before" skipped
	run_cases 1 -t ppc32 --baseline "$before" same '[av]*'
	expect_results '.as_expected'
}

test_baseline_and_paths() {
	mkdir -p tests/{a,b}
	echo 'int main(void) { return 0; }' | tee tests/a/{x,y}.c >tests/b/z.c
	echo 'int main(void) { return 1; }' >tests/b/x.c
	echo 'it does not build' >unbuilt.c
	run_cases 1 -t ppc32 tests unbuilt.c
	local before=$RESULTS
	run_cases 0 -t ppc32 --baseline "$before" tests/b # where b/x is just x
	run_cases 1 -t ppc32 --baseline "$before" unbuilt.c
	rm tests/a/y.c
	run_cases 0 -t ppc32 --baseline "$before" tests/b/z.c
	run_cases 1 -t ppc32 --baseline "$before" tests/a
	expect_equal "$(changes | jq -c .gone)" '["y"]'
	mv tests moved
	run_cases 1 -t ppc32 --baseline "$before" moved
	expect_in "$OUT" 'y on ppc32 is gone'
}

test_retries_and_flaky() {
	# It crashes in a guest that has started many processes, and so never in a fresh one.
	cat >moody.c <<-'END'
		#include <stdio.h>
		#include <stdlib.h>
		int main(void) {
			char line[200]; long forks = 0;
			for (FILE *stat = fopen("/proc/stat", "r"); fgets(line, sizeof line, stat);)
				sscanf(line, "processes %ld", &forks);
			if (forks > 200) abort();
			return 0;
		}
	END
	local wear="wear: {command: 'for i in \$(seq 200); do (:); done'}"
	suite "$wear" 'always: {command: exit 1}'
	worn_run() {
		run_cases 0 -t ppc32 wear
		run_cases "$@" -t ppc32
	}
	worn_run 1 moody --retries 2
	expect_results '.verdict == "pass" and .flaky and .attempts == 2 and (.as_expected | not)'
	expect_results '.other_attempts[0] | .diagnosis.culprit == "main" and .directory == "ppc32/moody"'
	expect_in "$RESULTS/ppc32/moody/stacks" SIGABRT
	expect_in "$OUT" 'SIGABRT ended'
	local flaky=$RESULTS
	worn_run 0 moody --retries 1 --allow-flaky
	expect_results '.flaky'
	worn_run 0 moody --retries 1 --baseline "$flaky"
	worn_run 1 moody --baseline "$flaky"
	suite "$wear" 'always: {command: exit 1}' 'moody: {flaky: it minds a used guest}'
	worn_run 0 moody --retries 1
	run_cases 1 -t ppc32 always --retries 2 --allow-flaky
	expect_results '.verdict == "fail" and .attempts == 3 and .flaky == null'

	# A repeat stays on its guest, which it wears out.
	suite "tiring: {command: 'for i in \$(seq 60); do (:); done; grep -qE \"^processes 1?..\$\" /proc/stat'}"
	archrig guests stop
	run_cases 1 -t ppc32 tiring --repeat 6
	expect_results '.verdict != "pass" and .flaky and .attempts == 6 and .attempt > 1'
}

test_an_error_is_retried_once() {
	local retries victim
	suite 'slow: {command: "echo begun; sleep 4"}'
	for retries in '' --retries=0; do
		start_run "$SCRATCH/results$retries" -t ppc32 ${retries:+"$retries"}
		await grep -q begun "$RESULTS/ppc32/slow/stdout"
		for victim in $(guest_processes); do
			[[ $(<"/proc/$victim/comm") != qemu* ]] || kill -KILL "$victim"
		done
		if [[ $retries ]]; then
			expect_status 3 wait "$RUN"
			expect_results '.verdict == "error"'
		else
			expect_status 0 wait "$RUN"
			expect_results '.attempts == 2 and .flaky == null and .other_attempts[0].verdict == "error"'
		fi
	done
}

test_fail_fast_rerun_and_keep() {
	suite 'a: {command: exit 0}' 'b: {command: exit 1}' 'c: {command: exit 0}'
	RESULTS=results/latest
	expect_status 0 archrig-checked run -t ppc32,ppc64 --list b c
	expect_equal "$(xargs <"$OUT")" 'ppc32 b ppc64 b ppc32 c ppc64 c'
	expect_refusal 'results/latest' run --rerun-failed
	expect_status 1 archrig-checked run -t ppc32 -j1 --fail-fast --timeout 77
	expect_equal "$(jq -c '[.complete, .unfinished[].case]' $RESULTS/results.json)" '[false,"c"]'
	expect_status 1 archrig-checked run --rerun-failed
	expect_equal "$(jq -c '[.results[] | .case, .target]' $RESULTS/results.json)" '["b","ppc32","c","ppc32"]'
	expect_results b '.rerun | contains("--timeout 77")'
	sed -i 's/exit 1/exit 0/' archrig.yml
	expect_status 0 archrig-checked run --rerun-failed --baseline results/latest
	expect_results '.case == "b"'
	expect_status 0 archrig-checked run --rerun-failed
	expect_in "$ERR" 'nothing to run again'

	mkdir results/baseline results/20200101-000000
	expect_equal "$(find results -name plan.json | wc -l)" 3
	expect_status 0 archrig-checked run -t ppc32 a --repeat 3 --keep 2
	expect_results '.attempts == 3'
	expect_equal "$(find results -name plan.json | wc -l)" 2
	[[ -d results/baseline && -d results/20200101-000000 ]] || fail 'pruned what is no run'
}

test_shards() {
	local i entries=("wide: {command: 'test \$(uname -m) = ppc'}")
	for i in {1..12}; do
		entries+=("case$i: {command: exit 0}")
	done
	suite "${entries[@]}"
	run_cases 1 -t ppc32,ppc64
	for i in 1 2 3; do
		archrig-checked run -t ppc32,ppc64 --shard $i/3 --results shards/$i >/dev/null || true
	done
	expect_status 1 archrig-checked report --format json shards/*
	expect_equal "$(verdicts "$OUT")" "$(verdicts "$RESULTS/results.json")"
	[[ -e shards/$(jq -r '.results[0].directory' "$OUT")/stdout ]] || fail 'wrong directory'
	expect_status 1 archrig-checked report --format json shards/*/results.json
	expect_equal "$(verdicts "$OUT")" "$(verdicts "$RESULTS/results.json")"

	local known=(report --baseline "$RESULTS")
	expect_status 0 archrig-checked "${known[@]}" shards/*
	expect_status 3 archrig-checked "${known[@]}" shards/{1,3}
	expect_in "$OUT" 'Shard 2/3 is missing'
	expect_status 0 archrig-checked "${known[@]}" --partial shards/{1,3}
	expect_refusal 'shard 1/3 is repeated' report shards/* shards/1
	expect_refusal 'is repeated' report "$RESULTS" "$RESULTS"
	expect_refusal 'every shard' report --save-baseline saved shards/1
	sed -i '$d' shards/2/attempts.jsonl
	expect_status 3 archrig-checked "${known[@]}" shards/*

	# A new case moves no other, but its shards belong to another matrix.
	archrig run -t ppc32,ppc64 --shard 2/3 --list >before
	suite 'added: {command: exit 0}' "${entries[@]}"
	expect_equal "$(archrig run -t ppc32,ppc64 --shard 2/3 --list | grep -v added)" "$(<before)"
	archrig run -t ppc32,ppc64 --shard 2/3 --results other >/dev/null || true
	expect_status 3 archrig-checked "${known[@]}" shards/{1,3} other
	expect_in "$OUT" 'not all split the same'
	run_cases 0 -t ppc32 --shard 1/4096 wide
	expect_equal "$(jq -c '[.complete, .results]' "$RESULTS/results.json")" '[true,[]]'
}

test_a_killed_run_is_no_pass() {
	suite 'quick: {command: exit 0}' 'slow: {command: "echo begun; sleep 600"}'
	start_run killed -t ppc32 -j1 --timeout 900
	await grep -q begun killed/ppc32/slow/stdout
	kill -KILL "$RUN"
	printf '{"case":"slow","target":"ppc32","verdict":"pa' >>killed/attempts.jsonl
	expect_status 3 archrig-checked report killed
	expect_in "$OUT" '1 pass, 1 not run'
	expect_refusal 'did not finish' run --baseline killed

	start_run repeating -t ppc32 quick --repeat 1000000
	await test -d repeating/ppc32/quick/attempt-3
	kill -KILL "$RUN"
	expect_status 3 archrig-checked report repeating
}

test_bisect() {
	git init -q .
	local body
	for body in 'return 0;' 'return 0 ;' 'broken' 'still broken' 'return 0;' 'return 1;' 'return 2;'; do
		echo "int main(void) { $body }" >probe.c
		git add probe.c
		git -c user.name=a -c user.email=a@example.org commit -qm "$body"
	done
	git bisect start HEAD HEAD~6 >/dev/null
	expect_status 0 git bisect run archrig run --bisect -t ppc32 probe.c
	expect_equal "$(git log -1 --format=%s refs/bisect/bad)" 'return 1;'
	expect_in <(git bisect log) 'bisect skip'
	run_cases 125 --bisect -t ppc32 absent.c
}

test_bad_input() {
	suite 'a: {command: exit 0}'
	expect_refusal 'not I/N' run --shard 0/3
	expect_refusal 'not I/N' run --shard 4/3
	expect_refusal 'cannot be combined' run --repeat 2 --retries 1
	expect_refusal 'cannot read absent' run --baseline absent
	expect_refusal 'holds no results' report .
	run_cases 0 -t ppc32
	expect_refusal 'would overwrite' report --save-baseline "$RESULTS" "$RESULTS"
	{ printf '\xef\xbb\xbf' && jq . "$RESULTS/results.json" | sed 's/$/\r/'; } >saved.json
	expect_status 0 archrig-checked report --baseline saved.json saved.json
	head -c 300 saved.json >cut.json
	expect_refusal 'damaged' report cut.json
	jq '.format = 2' "$RESULTS/results.json" >newer.json
	expect_refusal 'newer archrig' report newer.json
	sed -i 's|"ppc32/a"|"../.."|' "$RESULTS/attempts.jsonl"
	expect_refusal 'attempts.jsonl:1 is damaged' report "$RESULTS"
}

# The suite skips these cases, so that no guest has to run 50,000 jobs.
test_ten_thousand_cases_fit_in_100_mb() {
	local step
	mkdir many
	(cd many && touch case_{1..10000}.c)
	echo 'defaults: {skip: they only take room}' >many/archrig.yml
	for step in 'run many --results first' 'run many --results second --baseline first' 'report second' \
		'report --format json second'; do
		# shellcheck disable=SC2086 # the words of the step
		expect_status 0 /usr/bin/time -f %M -o kilobytes archrig $step
		(($(<kilobytes) < 100000)) || fail "$step took $(<kilobytes) KB"
	done
	expect_equal "$(grep -c '"verdict":"skip"' second/results.json)" 50000
}
