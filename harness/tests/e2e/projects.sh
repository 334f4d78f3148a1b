# shellcheck shell=bash
# Projects with a build of their own: CMake, Meson, Make and Autotools.

# shellcheck source=lib/checkout.sh
source "$ROOT/harness/tests/e2e/lib/checkout.sh"
PROJECTS=$ROOT/harness/tests/e2e/projects

# Compares the last run with lines of "NAME: pass|skip|bad" on standard input.
expect_native_verdicts() {
	sort >"$SCRATCH/native"
	jq -r '.results[] | "\(.case): \(if .verdict | IN("pass", "skip") then .verdict else "bad" end)"' \
		"$RESULTS/results.json" | sort | diff "$SCRATCH/native" - || fail 'the verdicts differ (< is native)'
}

# cmake_project LANGUAGES: the rest of its CMakeLists.txt is on standard input.
cmake_project() {
	printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' "project(sample $1)" 'enable_testing()' \
		"$(cat)" >CMakeLists.txt
}

test_cmake_verdicts_are_ctests() {
	mkdir 'my project' && cd 'my project' || return
	cp "$PROJECTS"/{act.c,cmake/*} .
	run_cases 1 -t ppc32
	cmake -G Ninja -B ../native && ninja -C ../native
	{ ctest --test-dir ../native || true; } | sed -nE '/Test +#[0-9]+: /{
		s/.*Test +#[0-9]+: //; s/ \.+ +Passed.*/: pass/; s/ \.+\*+(Skipped|Not Run \(Disabled).*/: skip/
		s/ \.+\*\*\*.*/: bad/; p }' | expect_native_verdicts
	expect_results crashes '.verdict == "crash" and .diagnosis.culprit == "act"'
	expect_results needs_broken '.reason | test("fixture broken_setup")'
}

test_meson_verdicts_are_mesons() {
	mkdir 'my project' && cd 'my project' || return
	cp "$PROJECTS"/{act.c,meson/*} .
	run_cases 1 -t ppc64
	meson setup ../native
	meson test -C ../native || true
	{
		echo 'left_out: skip'
		jq -r '(.name | sub("^(verdicts(:quick)? / |(quick - )?verdicts:)"; "")) + ": "
			+ ({OK: "pass", EXPECTEDFAIL: "pass", SKIP: "skip"}[.result] // "bad")' ../native/meson-logs/testlog*.json
	} | expect_native_verdicts
}

# It names tests in its log in another way than Debian's, and has expected_exitcode.
test_recent_meson() {
	local tools=$ROOT/build/tools/meson/bin
	[[ -x $tools/meson ]] || skip 'no recent Meson is installed'
	PATH=$tools:$PATH
	test_meson_verdicts_are_mesons
	cat >meson.build <<-'END'
		project('p')
		add_test_setup('usual', exclude_suites: 'slow', is_default: true)
		test('code', find_program('true'), expected_exitcode: 3)
		test('twin', find_program('false'), suite: 'slow')
		test('twin', find_program('false'), suite: 'quick', should_fail: true)
	END
	run_cases 3 -t ppc64
	expect_results code '.verdict == "error" and (.reason | test("expected_exitcode"))'
	expect_results twin '.verdict == "skip"'
	expect_results twin-2 '.verdict == "pass"'
}

test_cmake_libraries_cxx_try_run_and_rebuilds() {
	cmake_project 'C CXX' <<-'END'
		try_run(WORD built ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/word.c)
		add_library(thrower SHARED thrower.cc)
		add_executable(catcher catcher.cc)
		target_compile_definitions(catcher PRIVATE WORD=${WORD})
		target_link_libraries(catcher thrower)
		add_test(NAME catcher COMMAND catcher)
	END
	echo 'int main(void) { return sizeof(long); }' >word.c
	echo 'void toss() { throw int(sizeof(long)); }' >thrower.cc
	echo 'void toss(); int main() { try { toss(); } catch (int n) { return n != WORD; } return 9; }' >catcher.cc
	run_cases 0 -t ppc32
	expect_results catcher '.verdict == "pass"'

	echo 'void toss() { throw 0; }' >thrower.cc
	run_cases 1 -t ppc32
	expect_results catcher '.exit_status == 1'

	echo 'void toss() { misspelt(); }' >thrower.cc
	run_cases 1 -t ppc32 catcher
	expect_results '.verdict == "fail" and .diagnosis.kind == "build" and (summary | test("thrower.cc:1.*misspelt"))'
}

test_what_cannot_be_honoured_is_refused() {
	cmake_project NONE <<-'END'
		add_test(NAME late COMMAND true)
		set_tests_properties(late PROPERTIES TIMEOUT_AFTER_MATCH "1;ready")
		add_test(NAME perl COMMAND perl -e 1)
		add_test(NAME script COMMAND ${CMAKE_SOURCE_DIR}/check)
		add_test(NAME foreign COMMAND ${CMAKE_SOURCE_DIR}/foreign)
		add_test(NAME hidden COMMAND sh -c "perl -e die")
		set_tests_properties(hidden PROPERTIES WILL_FAIL ON)
	END
	printf '#!/usr/bin/env bash\n' >check && chmod +x check
	cross_cc i386 -x c -o foreign - <<<'int main(void) { return 0; }'
	run_cases 1 -t ppc32
	expect_results late '.verdict == "error" and (.reason | test("TIMEOUT_AFTER_MATCH"))'
	expect_results perl '.verdict == "error" and (.reason | test("host.s perl"))'
	expect_results script '.verdict == "error" and (.reason | test("host.s bash"))'
	expect_results foreign '.verdict == "error" and (.reason | test("not built for ppc32"))'
	expect_results hidden '.verdict == "fail" and (.reason | test("127"))'

	echo 'cases: {"*": {skip: needs the host}}' >archrig.yml
	run_cases 0 -t ppc32
	expect_results '.verdict == "skip"'
}

test_data_files_are_seen_and_sources_are_safe() {
	cmake_project NONE <<-'END'
		file(WRITE ${CMAKE_BINARY_DIR}/made.log made)
		add_test(NAME built COMMAND grep -q made made.log)
		function(check name line)
			add_test(NAME ${name} COMMAND sh -ec "${line}" WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
		endfunction()
		check(a_vandal "echo changed >data/kept && rm CMakeLists.txt && touch litter")
		check(seen "grep -q kept data/kept && grep -q kept link && test -f untracked -a ! -e litter")
		check(unseen "test ! -e .git -a ! -e secret.log -a ! -e results")
	END
	mkdir data && echo kept >data/kept && ln -s data/kept link && echo '*.log' >.gitignore
	commit_all .
	touch secret.log untracked
	expect_status 0 archrig run -t ppc32,ppc64 -j1
	expect_status 0 archrig run -t ppc32
	expect_equal "$(git status --porcelain --ignored | grep -v results/ | xargs)" '?? untracked !! secret.log'

	rm -rf .git secret.log
	expect_status 0 archrig run -t ppc32
}

test_memory_grows_to_fit_the_data() {
	echo 'cases: {size: {command: "test $(stat -c %s big) = 300000000"}}' >archrig.yml
	echo 'build: truncate -s 300000000 big' >>archrig.yml
	expect_status 0 archrig run -t ppc32
	expect_status 3 archrig run -t ppc32 --memory 128M
	expect_in "$OUT" "files take 286M.*has 128M"
}

test_make_builds_in_a_copy() {
	cat >archrig.yml <<-END
		build: make && echo built >>$SCRATCH/builds
		programs: test_*
	END
	printf 'test_order: test_order.o\n' >Makefile
	echo 'int main(void) { return __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__; }' >test_order.c
	make # what the host's build leaves must not pass for the target's
	expect_status 0 archrig run -t ppc32
	expect_status 0 archrig run -t ppc32
	expect_equal "$(wc -l <"$SCRATCH/builds")" 1
	expect_status 1 ./test_order

	echo 'int main(void) { return 5; }' >test_order.c
	touch -d '2001-01-01' test_order.c
	run_cases 1 -t ppc32
	expect_results test_order '.exit_status == 5'

	sed -i 's/test_\*/tset_*/' archrig.yml
	expect_status 2 archrig-checked run -t ppc32
	expect_in "$ERR" "no file matches 'tset_\*'"
	sed -i 's/tset_\*/test_*.c/' archrig.yml
	expect_status 2 archrig-checked run -t ppc32
	expect_in "$ERR" 'after the build for ppc32, none of those files is executable'
}

# The kernel's selftests, for one, put their programs elsewhere when they are built by a sub-make.
test_a_build_is_no_part_of_the_make_that_started_archrig() {
	printf 'build: make\nprograms: test_0\n' >archrig.yml
	printf 'all:\n\t$(CC) -o test_$(MAKELEVEL) main.c\ncheck:\n\tarchrig run -t ppc32\n' >Makefile
	echo 'int main(void) { return 0; }' >main.c
	expect_status 0 make check
}

test_autotools() {
	cat >archrig.yml <<-'END'
		build: |
		  autoreconf -i
		  ./configure --host=$ARCHRIG_TRIPLET
		  make check TESTS=
		programs: test_*
	END
	printf '%s\n' 'AC_INIT([sample], [1])' 'AM_INIT_AUTOMAKE([foreign no-dependencies])' AC_PROG_CC \
		'AC_CONFIG_FILES([Makefile])' AC_OUTPUT >configure.ac
	printf '%s\n' 'check_PROGRAMS = test_char' 'TESTS = test_char' >Makefile.am
	echo 'int main(void) { return (char)-1 < 0; }' >test_char.c
	run_cases 0 -t ppc32
	expect_results test_char '.verdict == "pass"'
	expect_equal "$(echo *)" 'Makefile.am archrig.yml configure.ac test_char.c'
}

test_goals_and_split() {
	cmake_project C <<-'END'
		add_executable(act act.c)
		add_executable(broken broken.c)
		add_test(NAME act COMMAND act has A=1)
		set_tests_properties(act PROPERTIES ENVIRONMENT A=1)
		add_test(NAME broken COMMAND broken)
		add_test(old_style broken)
	END
	cp "$PROJECTS/act.c" . && echo '#error' >broken.c
	cat >archrig.yml <<-'END'
		goals: act
		cases:
		  act: {split: $ARCHRIG_EXEC ./act say 0 say 7 say 3, args: exit, skip_status: 7}
		  act.3: {expect: {reason: known}}
		  filter: {split: echo A=1, command: [./act], args: "has {} say done", env: A=1}
	END
	run_cases 0 -t ppc32
	expect_equal "$(jq -r '.results[] | .case, .verdict' "$RESULTS/results.json" | xargs)" \
		'act.0 pass act.7 skip act.3 fail broken skip old_style skip filter.A=1 pass'

	sed -i 's/echo A=1/"true"/' archrig.yml
	run_cases 1 -t ppc32
	expect_results 'summary | test("printed no name")'
}
