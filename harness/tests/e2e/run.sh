# shellcheck shell=bash
# `archrig run`: selecting, building, judging and reporting.

write_case() {
	mkdir -p "$(dirname "$1")"
	printf '#include <stdio.h>\n#include <unistd.h>\nint main(void) { %s; return 0; }\n' "$2" >"$1"
}

case_names() {
	jq -r '[.results[].case] | join(" ")' "$RESULTS/results.json"
}

test_verdicts() {
	cat >archrig.yml <<'EOT'
cases:
  plain_pass: {command: echo ok}
  plain_fail: {command: exit 3}
  plain_skip: {command: exit 77}
  tap_pass: {command: printf '1..3\nok 1\nok 2 # SKIP x\nnot ok 3 # TODO y\n'}
  tap_fail: {command: printf '1..1\nnot ok 1 - broken\n'}
  short_plan: {command: printf '1..2\nok 1\n'}
  tap_then_status: {command: printf '1..1\nok 1\n'; exit 1}
  tap_then_signal: {command: printf '1..1\nok 1\n'; kill -SEGV $$}
  failure_outranks_skip: {command: printf '1..1\nnot ok 1\n'; exit 77}
  selftest_skip: {command: printf 'TAP version 13\n1..0 # SKIP no device\n'; exit 4}
  four_without_tap: {command: exit 4}
  stderr_is_not_tap: {command: echo 'not ok 1' >&2}
  bail_out: {command: "printf '1..2\nBail out! no disk\n'; sleep 600"}
  tap_required: {command: echo hello, protocol: tap}
  tap_ignored: {command: echo 'not ok 1', protocol: exit}
  failing_line: {command: "false\ntrue"}
  no_such_program: {command: [no-such-program]}
EOT
	sed -i -E "s/\{command: (printf.*)\}$/\n    command: |\n      \1/" archrig.yml
	run_cases 1 -t ppc32
	expect_equal "$(jq -r '[.results[].verdict] | join(" ")' "$RESULTS/results.json")" \
		'pass fail skip pass fail fail fail crash fail skip fail pass fail fail pass fail fail'
	expect_results tap_pass '.tests == {planned: 3, passed: 1, failed: 0, skipped: 1, todo: 1}'
	expect_in "$RESULTS/ppc32/stderr_is_not_tap/stderr" '^not ok 1$'
	expect_in "$OUT" '^FAIL +ppc32 +tap_fail'
	expect_in "$OUT" 'rerun: archrig run -t ppc32 \. tap_fail'
	expect_not_in "$OUT" $'\033'
}

test_real_tap_producers() {
	local producers=$ROOT/harness/tests/e2e/producers name
	bats --tap "$producers/pass.bats" >bats_pass.tap
	bats --tap "$producers/fail.bats" >bats_fail.tap || true
	cp "$producers"/*.c .
	cat >archrig.yml <<EOT
defaults: {files: '*.tap'}
cases:
  glib_*: {cflags: $(pkg-config --cflags glib-2.0), ldflags: -lglib-2.0}
  cmocka_*: {ldflags: -lcmocka, env: {CMOCKA_MESSAGE_OUTPUT: TAP}}
  bats_pass: {command: cat bats_pass.tap}
  bats_fail: {command: cat bats_fail.tap}
EOT
	run_cases 1 -t x86_64
	for name in glib_pass cmocka_groups bats_pass; do
		expect_results "$name" '.verdict == "pass" and .tests.passed > 0'
	done
	for name in glib_fail cmocka_fail bats_fail; do
		expect_results "$name" '.verdict == "fail" and .tests.failed > 0'
	done
	expect_results glib_skip '.verdict == "skip"'
}

test_selection() {
	write_case suite/alpha.c 'puts("a")'
	write_case suite/one/same.c 'puts("one")'
	write_case suite/two/same.c 'puts("two")'
	cross_cc ppc32 -static -o prebuilt suite/alpha.c
	run_cases 0 -t PowerPC suite
	expect_equal "$(case_names)" 'alpha one/same two/same'
	expect_in "$RESULTS/ppc32/two/same/stdout" '^two$'
	run_cases 0 -t powerpc-unknown-linux-gnu suite/alpha.c suite/alpha.c 'two/*'
	expect_equal "$(case_names)" 'alpha two/same'
	run_cases 0 ./prebuilt
	expect_results '.case == "prebuilt" and .target == "ppc32"'
	cd suite || return
	expect_status 0 archrig run -tppc32 alpha
	expect_equal "$(jq -r '.results[].case' results/latest/results.json)" alpha
	expect_status 0 archrig run -t ppc32 --format json
	expect_equal "$(jq '.results | length' "$OUT")" 3
}

test_rebuilds_what_changed() {
	mkdir 'a dir'
	echo '#define WORD "first"' >'a dir/my word.h'
	printf '#include <stdio.h>\n#include "a dir/my word.h"\nint main(void) { return puts(WORD) < 0; }\n' >word.c
	sleep 0.1
	run_cases 0 -t ppc32
	local program built
	program=$(find "$ARCHRIG_CACHE/cases" -name word)
	built=$(stat -c %z "$program")
	run_cases 0 -t ppc32
	expect_equal "$(stat -c %z "$program")" "$built"

	echo '#define WORD "older"' >'a dir/my word.h'
	touch -d 2001-01-01 'a dir/my word.h'
	run_cases 0 -t ppc32
	expect_in "$RESULTS/ppc32/word/stdout" '^older$'

	echo 'syntax error' >>'a dir/my word.h'
	printf 'cases:\n  word:\n    expect: {reason: anything}\n' >archrig.yml
	run_cases 1 -t ppc32
	expect_results '.verdict == "fail" and .diagnosis.kind == "build" and (.as_expected | not)'
	expect_in "$OUT" 'my word.h:2:.*error'
}

test_build_failures_are_told_by_their_first_error() {
	mkdir error-paths
	printf '#warning an error here\nint main(void) { return missing; }\n' >error-paths/undeclared.c
	echo 'int helper;' >mainless.c
	run_cases 1 -t ppc32 error-paths mainless.c
	expect_results undeclared 'summary | test("undeclared.c:2:.*missing")'
	expect_results mainless 'summary | test("^It does not build: \\w+\\.o:.*undefined reference to .main")'
}

test_suite_keys() {
	mkdir data
	echo payload >data/input
	printf '#!/bin/sh\necho "script $1"\n' >check.sh
	chmod +x check.sh
	write_case helper.c 'puts("helper")'
	cat >archrig.yml <<'EOT'
cases:
  files: {files: data, command: cat data/input && echo changed >data/input && touch new}
  files_again: {files: data, command: test ! -e new && cat data/input}
  script: {command: ./check.sh one}
  helper: {command: ./helper && helper}
  env: {env: [GIVEN=a b, PASSED], command: 'echo "$GIVEN,$PASSED,$SECRET,$ARCHRIG_TARGET"'}
  root: {user: root, command: id -u}
  machine: {cpus: 2, memory: 1G, command: 'nproc; test $(awk "/MemTotal/ {print \$2}" /proc/meminfo) -gt 900000'}
  counted: {clock: counted, command: sleep 20, timeout: 10}
  elsewhere: {targets: x86, command: 'false'}
  skipped: {skip: not today, command: 'false'}
  known: {command: 'false', expect: {targets: ppc32, verdict: fail, reason: a known fault}}
EOT
	PASSED=yes SECRET=no run_cases 0 -t ppc32
	local out=$RESULTS/ppc32
	expect_equal "$(cat "$out"/{files,files_again,script,helper,env,root,machine}/stdout | tr '\n' '|')" \
		'payload|payload|script one|helper|helper|a b,yes,,ppc32|0|2|'
	expect_equal "$(cat data/input)" payload
	expect_results skipped '.verdict == "skip" and .reason == "not today"'
	expect_results known '.verdict == "fail" and .as_expected'
	[[ $(case_names) != *elsewhere* ]]
}

test_bad_input() {
	write_case good.c 'puts("ok")'
	expect_refusal "unknown command 'rnu'; did you mean 'run'" rnu
	expect_refusal "unknown target 'sparkv9'; did you mean 'sparcv9'" run -t sparkv9
	expect_refusal "unknown option '--timout'; did you mean '--timeout'" run --timout 5
	expect_refusal "--timeout: 'soon' is not a time" run --timeout soon
	expect_refusal "-j needs a value" run -j
	expect_refusal "'godo' matches no case.*did you mean 'good'" run godo
	expect_refusal "sparcv9 has at most 1 CPU" run --cpus 2 -t sparcv9
	expect_refusal "is not empty" run --results .
	mkdir empty
	expect_refusal "no cases in" run empty

	cross_cc sparcv9 -o sparc-program good.c
	expect_refusal "64-bit big-endian SPARC program, for sparcv9 and not for ppc32" run -t ppc32 ./sparc-program
	head -c 2000 sparc-program >truncated
	expect_refusal "truncated or damaged" run ./truncated
	echo 'int lost(void) { return 0; }' | cross_cc ppc32 -shared -xc - -o liblost.so
	echo 'int lost(void); int main(void) { return lost(); }' | cross_cc ppc32 -xc - -L. -llost -o needy
	expect_refusal "needs the library liblost.so" run ./needy

	printf 'cases:\n  good:\n    timout: 5\n' >archrig.yml
	expect_refusal "archrig.yml:3: unknown key 'timout'; did you mean 'timeout'" run
	printf 'cases:\n  good:\n    cpus: 1\n    cpus: 2\n' >archrig.yml
	expect_refusal "archrig.yml:4: repeated key 'cpus', first on line 3" run
	printf 'cases:\n  godo: {timeout: 5}\n' >archrig.yml
	expect_refusal "archrig.yml:2: 'godo' names no case.*did you mean 'good'" run
	printf 'cases:\n  good:\n    targets: [ppc33]\n' >archrig.yml
	expect_refusal "archrig.yml:3: targets: unknown target 'ppc33'" run
	[[ ! -e results ]]
}

test_terminal() {
	printf 'cases:\n  good: {command: "true"}\n  bad: {command: "printf \\"\\\\033[2Jevil\\"; false"}\n' >archrig.yml
	expect_status 1 env TERM=xterm script -qec 'archrig run -t ppc32,ppc64' /dev/null
	expect_in "$OUT" '\[[0-4]/4\]'
	expect_in "$OUT" '^(.*\[K)? +ppc32 +ppc64'
	expect_in "$OUT" $'^good +\033\\[32mpass'
	expect_in "$OUT" '\\x1b\[2Jevil'
	expect_status 1 env TERM=xterm NO_COLOR=1 script -qec 'archrig run -t ppc32,ppc64' /dev/null
	expect_in "$OUT" '^bad +FAIL +FAIL'
	expect_not_in "$OUT" $'\033\\[[0-9;]*m'
}

test_interrupt_keeps_results() {
	printf 'cases:\n  first: {command: "true"}\n  second: {command: "echo begun; sleep 600"}\n' >archrig.yml
	RESULTS=$SCRATCH/results
	archrig-checked run -j1 -t ppc32 --results "$RESULTS" >out &
	await grep -q begun "$RESULTS/ppc32/second/stdout"
	kill -INT $!
	expect_status 130 wait $!
	expect_results '.case == "first" and .verdict == "pass"'
	expect_equal "$(jq -c '[.complete, .unfinished[].case]' "$RESULTS/results.json")" '[false,"second"]'
	await nothing_is_left
}

test_own_target() {
	mkdir -p "$XDG_CONFIG_HOME/archrig/targets"
	printf 'extends: ppc32\naliases: roomy\nqemu:\n  memory: 1G\n' >"$XDG_CONFIG_HOME/archrig/targets/mine.yml"
	printf 'cases:\n  size: {command: grep MemTotal /proc/meminfo}\n' >archrig.yml
	run_cases 0 -t roomy
	expect_in "$RESULTS/mine/size/stdout" ' 10[0-9]{5} kB'
	printf 'extends: ppc32\nqemu:\n  machin: x\n' >typo.yml
	expect_refusal "typo.yml:3: unknown key 'machin'" run -t typo.yml
}

test_doctor() {
	expect_status 0 archrig-checked doctor
	mkdir bin
	ln -s "$ROOT/build/archrig" bin/archrig
	expect_status 1 env PATH="$PWD/bin" archrig doctor -t sparcv9
	expect_in "$OUT" 'MISSING +sparcv9: qemu-system-sparc64 is missing.*apt-get install qemu-system-sparc$'
}
