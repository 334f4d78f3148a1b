# shellcheck shell=bash
# Cases that abuse their guest, and users' files that are large or oddly saved.
# TEST_TARGETS chooses other targets, and LINE_MEGABYTES another length for the long line.

# within_256_mb STATUS ARGUMENT...: the real build, since the sanitizers take memory of their own.
within_256_mb() {
	expect_status "$1" command time -q -f %M -o peak archrig "${@:2}"
	(($(<peak) < 256 * 1024)) || fail "it took $(<peak) KB: archrig ${*:2}"
}

run_unruly() {
	RESULTS=$(mktemp -d "$SCRATCH/results.XXXXXX")
	within_256_mb 1 run -j1 -t "${TEST_TARGETS:-ppc32}" --results "$RESULTS" "$PROGRAMS/unruly" "$@"
	expect_results '(.case | startswith("after_")) == (.verdict == "pass")'
}

test_exhausted_guest() {
	run_unruly '*fork_bomb' '*all_memory' '*full_tmp' '*garble_channel'
	# Its limit and the end of memory race each other. Either way the kernel is not to blame.
	expect_results fork_bomb '(.verdict | IN("hang", "crash")) and
		(.diagnosis.kind == "spin" or (summary | test("ran out of memory")))'
	expect_results all_memory '.verdict == "crash" and (summary | test("ran out of memory"))'
	expect_results full_tmp '.verdict == "fail"'
	expect_in "$OUT" 'No space left on device'
	expect_results garble_channel '.verdict == "error" and (.reason | test("garbage"))'
}

test_floods_of_output() {
	local log
	run_unruly endless_output long_line huge_plan deep_subtests
	expect_results endless_output '.verdict == "timeout"'
	expect_results long_line '.reason == "1 of 2 tests failed: after the line"'
	for log in "$RESULTS"/*/long_line/stdout; do
		expect_in "$log" '^\[archrig: [0-9]+ bytes are left out here\]$'
		expect_not_in "$log" '^not ok'
	done
	expect_results huge_plan '.reason == "planned 4000000000 tests but ran 1"'
	expect_results deep_subtests '.reason == "subtests are nested more than 64 deep"'
}

test_more_points_than_are_stored() {
	echo "cases: {many: {command: 'echo 1..100003; yes ok | head -n 100002; echo not ok - last'}}" >archrig.yml
	RESULTS=$SCRATCH/results
	within_256_mb 1 run -t ppc32 --results "$RESULTS" --format junit
	expect_results '.tests.passed == 100002 and .points_left_out == 3'
	expect_in "$OUT" 'name="last"'
	expect_in "$OUT" '2 more test points were judged, but not stored'
}

test_thousand_threads() {
	run_unruly '*_threads'
	expect_results thousand_threads '.diagnosis | .kind == "blocked" and (.threads | length) == 1001 and
		all(.threads[].frames[]; has("omitted_after") | not)'
	expect_results deep_threads '.diagnosis | .culprit == "descend" and (.threads | length) == 1001 and
		.threads[-1].frames[-1].omitted_after > 100'

	# Whole, the evidence of so many would be several times the limit.
	jq -c '.results |= [range(150) as $copy | .[] | select(.case == "thousand_threads") | .case += "_\($copy)"]' \
		"$RESULTS/results.json" >many.json
	within_256_mb 1 report many.json
	expect_in "$OUT" 'and [0-9]+ more threads with the same stack'
}

test_messages_are_no_commands_for_ci() {
	printf '%s\n' cases: '  "##[a]": {command: "echo \"x ##[error]b\"; echo ::error::c; exit 1"}' >archrig.yml
	expect_status 0 archrig-checked run --list -t ppc32
	expect_in "$OUT" '\\x23#\[a\]'
	expect_status 1 archrig-checked profile -t ppc32 '*a*'
	expect_in "$ERR" 'error::c'
	cat "$OUT" "$ERR" >both
	expect_not_in both '##\[|^::'
}

test_large_suite() {
	seq 30000 | sed '1i cases:
		s/.*/  case_&: {command: exit 0, timeout: 1}/' >archrig.yml
	within_256_mb 0 run --list -t ppc32
	expect_equal "$(wc -l <"$OUT")" 30000
}

test_floods_on_the_host() {
	printf '%s\n' 'build: yes' 'programs: none' >archrig.yml
	within_256_mb 2 run -t ppc32
	expect_in "$ERR" 'printed more than 64 MB'

	seq 1000000 | sed 's/.*/{},/; 1s/^/[/; $s/,/]/' >manifest.json
	tar czf bundle manifest.json
	within_256_mb 2 replay bundle
	expect_in "$ERR" 'has more in it than 200000 files need'
}

test_files_as_people_save_them() {
	export ARCHRIG_TARGETS=$PWD/targets
	mkdir targets
	printf '\xef\xbb\xbf# ours\r\nextends: ppc32\r\naliases: one, two\r\nqemu: {memory: "1G"}\r\n' >targets/base.yaml
	printf 'extends: base\ngroups: ours\n' | iconv -t UTF-16 >targets/board.yml
	printf 'cases:\r\n  a: {command: exit 0, targets: "one, ours", skip: no}\r\n' >archrig.yml
	expect_status 0 archrig-checked run --list -t all
	expect_equal "$(sort "$OUT" | xargs)" 'base a board a'

	printf '\xef\xbb\xbfhosts:\r\n  uri: local # here\r\n  slots: "1"\r\n  targets: ppc32\r\n' >farm.yml
	echo 'cases: {a: {command: exit 0, skip: false}}' >archrig.yml
	run_cases 0 -t ppc32 --farm farm.yml
	expect_results '.verdict == "pass"'
	printf 'hosts:\n\t- local\n' >farm.yml
	expect_refusal 'farm.yml:2: .*spaces, not tabs' run --farm farm.yml

	echo 'cases: {a: {command: exit 1, skip: sparcv9}}' >archrig.yml
	expect_refusal 'skip: .*every target, not only on sparcv9' run --list
	touch archrig.YML
	expect_refusal 'archrig.YML.* both describe the suite' run --list
}
