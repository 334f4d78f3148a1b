# shellcheck shell=bash
# Schedules a second for a program of 20 ms, against one boot for each try. Counting instructions
# slows a program, so it is sized twice: to take the host 20 ms with the counting, and without.

write_threads_suite() {
	echo "cases: {threads: {program: threads, args: $1, clock: counted}}" >archrig.yml
}

# counted_seconds TARGET ROUNDS: the host's time for 20 plain runs on the counted clock.
counted_seconds() {
	write_threads_suite "$2"
	archrig run -t "$1" >/dev/null
	seconds_of archrig run -j1 -t "$1" --repeat 20
}

# measure_hunt TARGET ROUNDS LABEL
measure_hunt() {
	local once
	write_threads_suite "$2"
	once=$(for _ in 1 2 3; do seconds_of archrig hunt -j1 -t "$1" --tries 1; done | median)
	archrig hunt -j1 -t "$1" --time 10 --format json 2>/dev/null |
		jq -r '.results[0].hunt | .schedules / .seconds' |
		awk -v label="$1, $3" -v once="$once" '{
			printf "%-22s %5.1f schedules a second on one core   %4.1f with a boot for each   %.1f times the rate\n",
				label, $1, 1 / once, $1 * once }'
}

bench_hunt() {
	local target fast counted
	for target in $BENCH_TARGETS; do
		choose_target "$target"
		build_program threads threads -pthread
		archrig exec ./threads 1
		fast=$(archrig exec ./threads)
		archrig guests stop
		counted=$(awk -v rounds="$fast" -v full="$(counted_seconds "$target" "$fast")" \
			-v empty="$(counted_seconds "$target" 1)" 'BEGIN { printf "%.0f", rounds * 20 * 0.02 / (full - empty) }')
		archrig guests stop
		measure_hunt "$target" "$counted" 'counted clock'
		measure_hunt "$target" "$fast" 'fast clock'
	done
}
