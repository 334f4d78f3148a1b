# shellcheck shell=bash
# False timeouts: 200 cases that each need a third of their limit, beside eight busy processes for
# each core.

bench_load() {
	local hogs=() rounds index
	choose_target ppc32
	build_program threads threads -pthread
	archrig exec ./threads 1
	rounds=$(archrig exec ./threads)
	for index in {1..200}; do
		echo "  case$index: {args: $((5 * rounds))}"
	done | cat <(printf 'defaults: {program: threads, timeout: 0.3}\ncases:\n') - >archrig.yml
	for ((index = 0; index < 8 * $(nproc); index++)); do
		# Each in a session of its own, as each guest is, in case the kernel shares time by session.
		setsid timeout 600 sh -c 'while :; do :; done' &
		hogs+=($!)
	done
	archrig run 2>/dev/null | tail -n 1 || true
	kill "${hogs[@]}"
	jq -r '"the slowest took \([.results[].seconds] | max) s by the clock, with a limit of 0.3 s"' results/latest/results.json
}
