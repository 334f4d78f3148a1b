# shellcheck shell=bash
# Guests that die, and archrig itself.

# start_slow_run: in the background, until its case is running.
start_slow_run() {
	printf 'cases:\n  slow: {command: echo begun; sleep 1}\n' >archrig.yml
	RESULTS=$(mktemp -d "$SCRATCH/results.XXXXXX")
	archrig-checked run -t ppc32 --results "$RESULTS" >out &
	await grep -q begun "$RESULTS/ppc32/slow/stdout"
}

test_killed_guest_is_replaced() {
	local victim
	for victim in qemu archrig-keeper; do
		start_slow_run
		kill -KILL "$(process_named "$victim")"
		wait $!
		expect_results '.verdict == "pass" and .attempt == 2'
	done

	# One that died while it was idle costs a call of exec only a boot.
	archrig guests stop
	archrig exec -t ppc32 true
	kill -KILL "$(process_named archrig-keeper)"
	expect_status 0 archrig exec -t ppc32 true
	archrig guests stop
	await nothing_is_left
}

test_killed_archrig_leaves_nothing() {
	start_slow_run
	kill -KILL $!
	await nothing_is_left
}

test_odd_surroundings() {
	local deep
	deep=$PWD/$(printf 'é, %.0s' {1..60})
	mkdir -p "$deep" && cd "$deep" || return
	echo 'int main(void) { return 0; }' >'a b.c'
	mkdir -m 700 runtime
	XDG_RUNTIME_DIR=$deep/runtime ARCHRIG_LINGER=0 run_cases 0 -t ppc32
	expect_status 0 env -u HOME -u XDG_RUNTIME_DIR ARCHRIG_LINGER=0 archrig exec -t ppc32 test -e 'a b.c'
	archrig run -t ppc32 >&-
	expect_equal "$(jq -r '.results[].verdict' results/latest/results.json)" pass
	archrig guests stop
	await nothing_is_left
}
