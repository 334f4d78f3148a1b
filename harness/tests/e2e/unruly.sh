# shellcheck shell=bash
# Cases that abuse their guest. TEST_TARGETS chooses other targets.

test_unruly_cases() {
	run_cases 1 -j1 -t "${TEST_TARGETS:-ppc32}" "$PROGRAMS/unruly"
	expect_results '(.case | startswith("after_")) == (.verdict == "pass")'
	expect_results fork_bomb '.verdict == "hang"'
	expect_results all_memory '.verdict == "crash" and (summary | test("ran out of memory"))'
	expect_results full_tmp '.verdict == "fail"'
	expect_results endless_output '.verdict == "timeout"'
	expect_results thousand_threads '.diagnosis | .kind == "blocked" and (.threads | length) == 1001'
	expect_results garble_channel '.verdict == "error" and (.reason | test("garbage"))'
}
