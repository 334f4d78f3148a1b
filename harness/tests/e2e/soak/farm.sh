# shellcheck shell=bash
# Seeded trials on two libvirt hosts. Each kills or freezes a process of the one behind ssh.

# shellcheck source=trials.sh
source "$ROOT/harness/tests/e2e/soak/trials.sh"
# shellcheck source=../lib/farm.sh
source "$ROOT/harness/tests/e2e/lib/farm.sh"

is_clear() {
	! host_processes "$1" qemu-system >/dev/null
}

# farm_trial SEED: 12 seeds in a row try each victim and blow.
farm_trial() {
	local victims=(qemu-system libvirtd sshd) blows=(KILL pause freeze TERM) status=0 pids=''
	SEED=$1
	local victim=${victims[SEED % 3]} blow=${blows[SEED / 3 % 4]} suite=$PWD/ppc32
	local signal=$blow
	[[ $blow == KILL || $blow == TERM ]] || signal=STOP
	mkdir -p "$SEED/work"
	SCRATCH=$PWD/$SEED
	cd "$SEED/work" || return
	trap 'kill -KILL "${ARCHRIG-}" 2>/dev/null || true; stop_hosts' EXIT
	echo "$blow $victim"
	start_host near session ppc
	start_host far ssh ppc
	archrig run -j1 --connect "${HOST_URI[far]}" --connect "${HOST_URI[near]}" --results results \
		"$suite" >out 2>err &
	ARCHRIG=$!

	sleep_ms $(($(draw delay 100) ** 2))
	until pids=$(host_processes far "$victim") || has_ended; do sleep 0.02; done
	has_ended || echo struck >struck
	xargs -r kill -s "$signal" <<<"$pids" || true
	if [[ $blow == pause ]]; then
		sleep_ms "$(draw pause 9000)"
		xargs -r kill -s CONT <<<"$pids" || true
	fi
	within 600 has_ended
	wait "$ARCHRIG" || status=$?
	ARCHRIG=''
	cat out err
	check_run "$status"

	# A guest goes with the connection, which takes a daemon that is alive.
	xargs -r kill -s CONT <<<"$pids" || true
	within 60 is_clear near
	[[ $victim == libvirtd && $blow == @(KILL|TERM) ]] || within 60 is_clear far
	echo "run $status" >passed
}

test_farm() {
	can_start_hosts || skip 'this user cannot make namespaces'
	# shellcheck disable=SC2086 # a list of numbers
	TEST_TARGETS=ppc32 run_trials farm_trial ${SOAK_SEEDS:-$(seq 48)}
}
