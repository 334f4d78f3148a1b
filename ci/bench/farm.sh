# shellcheck shell=bash
# A warm case directly and through libvirt, and what a job and a guest cost the client.

# farm_run URI ARGUMENT...: prints the wall and processor seconds and the kilobytes of one run.
farm_run() {
	rm -rf results
	/usr/bin/time -f '%e %U %S %M' -o usage archrig run -t ppc64 --results results \
		--connect "$@" >/dev/null
	awk '{ print $1, $2 + $3, $4 }' usage
}

# farm_warm_case URI: milliseconds from one attempt's start to the next's, as the median of batches
# of 100, and the client's processor milliseconds for each. An attempt's stderr is made as it starts.
farm_warm_case() {
	local processor
	read -r _ processor _ < <(farm_run "$1" -j1 --repeat 1200 empty.c)
	stat -c %.6Y results/ppc64/empty/attempt-{100..1200..100}/stderr |
		awk 'NR > 1 { print ($1 - last) * 10 } { last = $1 }' | sort -n |
		awk -v processor="$processor" 'NR == 6 { printf "%.2f %.2f\n", $1, processor / 1.2 }'
}

bench_farm() (
	IMAGES=${ARCHRIG_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/archrig}/images
	# shellcheck source=../../harness/tests/e2e/lib/farm.sh
	source "$ROOT/harness/tests/e2e/lib/farm.sh"
	trap stop_hosts EXIT
	can_start_hosts && start_host libvirt session ppc64 && start_host ssh ssh ppc64 || exit
	HOST_URI[direct]=local
	echo 'int main(void) { return 0; }' >empty.c
	for way in direct libvirt ssh; do
		read -r wall processor < <(farm_warm_case "${HOST_URI[$way]}")
		: "${direct:=$wall}"
		printf '%-8s warm case %s ms, %.2f times direct; %s ms of the client\n' "$way" "$wall" \
			"$(awk "BEGIN { print $wall / $direct }")" "$processor"
	done

	# Eight guests that sleep, for a short time and a long one, against one.
	mkdir naps
	for run in '1 1' '8 1' '8 21'; do
		read -r guests seconds <<<"$run"
		echo 'cases:' >naps/archrig.yml
		seq -f "  nap%g: {command: sleep $seconds}" "$guests" >>naps/archrig.yml
		farm_run "${HOST_URI[libvirt]}" -j "$guests" naps 2>/dev/null
	done | awk '{ cpu[NR] = $2; memory[NR] = $3 } END {
		printf "each guest: %.0f ms of the client to boot, %.1f ms for each second of a job, %.2f MB\n",
			(cpu[2] - cpu[1]) * 1000 / 7, (cpu[3] - cpu[2]) * 1000 / 160, (memory[3] - memory[1]) / 7000 }'

	echo 'int main(void) { for (;;) __asm__ volatile(""); }' >spin.c
	farm_run "${HOST_URI[libvirt]}" --timeout 1 --repeat 10 spin.c 2>/dev/null >/dev/null || true
	tail -n 1 usage | awk '{ printf "a hang, diagnosed: %.0f ms of the client\n", ($2 + $3) * 100 }'
)
