# shellcheck shell=bash
# Guests that die, and archrig itself.

# shellcheck source=soak/trials.sh
source "$ROOT/harness/tests/e2e/soak/trials.sh"

# start_slow_run: in the background, until its case is running. The case ends only in another guest.
start_slow_run() {
	cat >archrig.yml <<'EOT'
cases:
  slow:
    env: [FIRST]
    timeout: 10m
    command: echo begun; test "$(tee /dev/stderr </proc/sys/kernel/random/boot_id)" != "$FIRST" || sleep 600
EOT
	FIRST=none run_cases 0 -t ppc32
	local first
	first=$(<"$RESULTS/ppc32/slow/stderr")
	RESULTS=$(mktemp -d "$SCRATCH/results.XXXXXX")
	FIRST=$first archrig-checked run -t ppc32 --results "$RESULTS" >out &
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

is_gone() {
	! ps -o stat= -p "$1" | grep -qv Z
}

test_killed_archrig_ends_its_build() {
	printf 'build: sleep 600 & echo $! >%q; wait\nprograms: none\n' "$SCRATCH/pid" >archrig.yml
	archrig run -t ppc32 &
	await test -s "$SCRATCH/pid"
	kill -KILL $!
	await is_gone "$(<"$SCRATCH/pid")"
}

# A few of those that `make soak` makes.
test_seeded_trials() {
	run_trials trial 2 3 12 16 23 45 86
}

# Frozen for longer than the case's limit, and than a guest may be silent.
test_frozen_qemu_is_not_blamed_on_the_case() {
	cat >waits.c <<'EOT'
#include <stdio.h>
#include <unistd.h>
int main(void) { puts("begun"); fflush(stdout); for (int i = 0; i < 10; i++) usleep(100000); }
EOT
	RESULTS=$PWD/results
	archrig run -t ppc32 --timeout 5 --results results >out &
	await grep -q begun results/ppc32/waits/stdout
	local qemu
	qemu=$(process_named qemu)
	kill -STOP "$qemu"
	sleep 6
	kill -CONT "$qemu" || true
	wait $!
	expect_results '.verdict == "pass"'
	expect_equal "$(grep -c '"hang"' results/attempts.jsonl)" 0

	archrig exec -t ppc32 sh -c 'echo begun; sleep 600' >said 2>err &
	await grep -q begun said
	qemu=$(archrig guests | awk '/in use/ { print $2 }')
	kill -STOP "$qemu"
	expect_status 125 wait $!
	expect_in err 'QEMU stopped answering'
	archrig guests stop
	await nothing_is_left
}

test_frozen_keeper_still_ends_its_guest() {
	archrig exec -t ppc32 sh -c 'echo begun; sleep 600' >out &
	await grep -q begun out
	kill -STOP "$(process_named archrig-keeper)"
	kill -KILL $!
	await nothing_is_left
}
