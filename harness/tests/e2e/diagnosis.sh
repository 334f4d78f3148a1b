# shellcheck shell=bash
# Each kind of diagnosis. TEST_TARGETS chooses other targets than the default ones.

# expect_finding CASE VERDICT KIND CULPRIT [SUMMARY_PATTERN]
expect_finding() {
	expect_results "$1" ".verdict == \"$2\" and .diagnosis.kind == \"$3\" and .diagnosis.culprit == \"$4\"
		and (summary | test($(jq -n --arg text "${5-}" '$text')))"
}

# Most of these have a limit of ten minutes, so they end only because nothing can wake them.
test_waits() {
	run_cases 1 -j4 -t "${TEST_TARGETS:-default}" "$PROGRAMS/waits"
	expect_finding three_locks hang deadlock take 'mutex ring\+0x.*mutex ring\+0x.*mutex ring, held by thread 2'
	expect_results three_locks '.diagnosis.cycle | length == 3 and (map(.holder) | sort) == (map(.tid) | sort)'
	expect_finding three_locks_and_a_ticker hang deadlock take
	expect_finding relock hang deadlock take 'mutex table_lock, which it already holds'
	expect_finding relock_under_watchdog hang deadlock take
	expect_finding relock_in_a_crowd hang deadlock take 'mutex table_lock, which it already holds'
	expect_results relock_in_a_crowd '.diagnosis.notes == ["The memory of 8 of the 72 processes was not read, so they have no stacks."]'
	expect_in "$OUT" '^  The memory of 8 of the 72'
	expect_results relock '.diagnosis.notes == null'
	expect_finding owner_exited hang deadlock take 'held by thread 3, which has exited'
	expect_finding join_while_holding hang deadlock take 'to join thread 3'
	expect_finding fork_while_holding hang deadlock take 'held when it forked'
	expect_finding rwlock_cycle hang deadlock take 'read-write lock index_lock, held by thread 2'
	expect_finding file_lock hang deadlock lock_file 'a lock on /tmp/state, held by process 2'

	expect_finding lost_wakeup hang blocked await_work '^Nothing can wake.*condition variable, futex work_ready.*value is 0'
	expect_results lost_wakeup '[.diagnosis.threads[].state] == ["blocked", "idle", "idle"]'
	expect_finding lost_wakeup_and_a_ticker hang blocked await_work 'could still end the wait'
	expect_finding own_pipe hang blocked read_reply 'empty pipe.*only its own process'
	expect_finding poll_pipe hang blocked poll_pipe 'events on an empty pipe'
	expect_finding select_pipes hang blocked await_either 'pipe \(descriptor 3\) or an empty pipe \(descriptor 70\)\.'
	expect_finding select_timer timeout progressing await_either 'the timerfd \(descriptor 3\)'
	expect_finding epoll_child hang blocked read_reply \
		'events on a Unix socket \(descriptor 4\), whose other end is held by process 3'
	expect_finding epoll_many hang blocked run_loop 'the eventfd \(descriptor 13\) or 7 more'
	expect_finding semaphore_set hang blocked take_semaphore '^Nothing can wake.*system call sem(timed)?op'
	expect_finding semaphore_set_for_a_while timeout progressing take_semaphore semtimedop
	expect_finding tcp_peers hang blocked receive_request 'TCP socket from port 4567.*held by process 2'
	expect_finding stop_self hang blocked stop_self SIGCONT
	expect_finding fifo_after_vfork hang blocked open_fifo '^Nothing can wake.*other end of a FIFO'
}

test_spins() {
	local name
	run_cases 1 -t "${TEST_TARGETS:-default}" "$PROGRAMS/spins"
	for name in around_helper around_inlined_helper around_long_helper around_libc around_vdso; do
		expect_finding "$name" hang spin "$name" 'suggests.*a long computation would look the same'
		expect_results "$name" '.diagnosis.spin | any(.source[]; .samples > 0) and any(.disassembly[]; .samples > 0)'
	done
	expect_finding in_spin_lock hang spin take_spin_lock
	expect_finding in_inlined_function hang spin inlined_loop
	expect_finding among_idle_threads hang spin spin_in_worker '3 other threads idle'
	expect_results among_idle_threads '[.diagnosis.threads[].state] == ["running", "idle", "idle", "idle"]'
	expect_finding behind_a_yielder hang spin spin_in_worker '1 other thread busy too'
	expect_finding behind_a_spin_lock hang spin spin_in_worker
	expect_finding long_sleep timeout progressing long_sleep 'a limit of 5[0-9]0 s'
	expect_results slow_and_unflushed '.verdict == "timeout" and .tests.passed > 0 and .diagnosis.progress.sufficient_limit > 10'
}

test_crashes() {
	local name command
	run_cases 1 -t "${TEST_TARGETS:-default}" "$PROGRAMS/crashes"
	expect_finding null_store crash signal store 'unmapped memory at 0x0'
	expect_results null_store '.signal == "SIGSEGV" and .tests.passed == 1
		and (.diagnosis.crash | .address == "0x0" and .instruction != null and (.registers | length > 8))'
	expect_finding null_move crash signal null_move
	expect_finding null_call crash signal null_call
	# Big-endian ppc64 calls through a descriptor, and faults on reading that.
	expect_results null_call 'if .target | IN("ppc64", "ppc64-970") then summary | test("unmapped memory at 0x")
		else summary | test("a jump to address 0x0") end'
	expect_finding wide_overflow crash signal descend_widely 'a stack overflow'
	expect_results wide_overflow '.diagnosis.threads[0] | calls(["wide_overflow", "main"])'
	for name in overflow overflow_in_thread; do
		expect_finding "$name" crash signal descend 'a stack overflow'
		expect_results "$name" '.diagnosis.threads[0] | any(functions[]; . == "overflow")'
	done
	expect_finding through_handler crash signal store
	expect_finding trap crash signal trap
	expect_finding child_fails_case fail signal store 'SIGSEGV ended a child'
	expect_results death_tests '.verdict == "pass" and .diagnosis == null'
	expect_results coreless '.verdict == "crash" and .signal == "SIGUSR1"'

	while read -r command; do
		expect_status 0 bash -c "$command -batch -ex 'print witness' -ex bt" </dev/null
		expect_in "$OUT" '^\$1 = 4242'
		expect_in "$OUT" 'in null_store '
	done < <(jq -r '.results[] | select(.case == "null_store") | .diagnosis.gdb' "$RESULTS/results.json")
}

test_kernel() {
	run_cases 1 -t "${TEST_TARGETS:-default}" "$PROGRAMS/kernel"
	expect_finding wedge hang kernel lkdtm_LOOP
	expect_results wedge '.diagnosis.threads[0] | calls(["lkdtm_LOOP", "vfs_write"])'
	expect_finding panic crash kernel lkdtm_PANIC 'panicked in lkdtm_PANIC: dumptest'
	expect_results after_wedge '.verdict == "pass"'
	expect_results after_panic '.verdict == "pass"'
	expect_in "$(find "$RESULTS" -path '*/panic/console' | head -n 1)" 'Kernel panic'
}

# Asked again and again where they are, they must not notice, nor be taken for stuck.
test_watching_changes_nothing() {
	RESULTS=$SCRATCH/results
	archrig-checked run -j3 -t "${TEST_TARGETS:-sparcv9,ppc64,i386}" --results "$RESULTS" "$PROGRAMS/healthy" >out 2>err &
	local run=$!
	await test -e "$RESULTS/plan.json"
	while kill -USR1 "$run" 2>/dev/null; do
		sleep 0.2
	done
	wait "$run" || fail "$(cat out)"
	expect_results '.verdict == "pass"'
	expect_in err 'signals_and_sleepers on .*, after .*: thread 3 .* is running'
	expect_in err 'idle in read, waits to read from an empty pipe'
}

test_slow_case_gets_one_notice() {
	printf 'cases:\n  slow: {command: sleep 600, timeout: 1}\n  quick: {command: sleep 0.3, timeout: 600}\n' >archrig.yml
	run_cases 1 -t ppc32
	expect_equal "$(grep -c ', after ' "$ERR")" 1
	expect_in "$ERR" '^archrig: slow on ppc32, after .*waits on a timer'
}

test_busy_shell_loop() {
	printf 'cases:\n  loop: {command: "while /bin/true; do :; done", timeout: 0.5}\n' >archrig.yml
	run_cases 1 -t ppc32
	expect_results '.verdict == "hang" and .diagnosis.kind == "spin"'
}

# The programs and answers of the bug corpus, where it lies beside the checkout.
check_corpus() {
	local corpus=$ROOT/../shared/portability-bugs program targets verdict finding culprit
	[[ -d $corpus ]] || skip "no bug corpus beside the checkout"
	run_cases 1 -j5 --timeout 5 "$@" "$corpus"
	while IFS=$'\t' read -r program targets verdict finding culprit; do
		expect_results "$program" "if .target | IN(\"$targets\" | split(\",\")[]) then .verdict == \"$verdict\"
			and (\"$finding\" == \"-\" or ((.signal // .diagnosis.kind) == \"$finding\"
				and .diagnosis.culprit == \"$culprit\" and .diagnosis.line > 0))
			else .verdict == \"pass\" end"
	done < <(tail -n +2 "$corpus/expected.tsv")
	expect_results unflushed '.tests.passed == 2'
	expect_results misaligned '.verdict == "pass" or (.diagnosis.threads[0] | calls(["load_word", "parse_header", "main"]))'
}

test_corpus() {
	check_corpus
	expect_results char_sign '.verdict == "pass" or (summary
		| endswith("it passes on sparcv9, i386 and x86_64, and only the failing targets have unsigned char."))'
	expect_results page_size '.verdict == "pass" or (.contrast | test("a page size of 64K or 8K"))'
}

test_corpus_static() {
	check_corpus --cflags -static
}
