# shellcheck shell=bash
# Schedules a second for a program of 20 ms, against one boot for each try.

bench_hunt() {
	local target rounds once
	for target in $BENCH_TARGETS; do
		choose_target "$target"
		build_program threads threads -pthread
		archrig exec ./threads 1
		rounds=$(archrig exec ./threads)
		echo "cases: {threads: {program: threads, args: $rounds}}" >archrig.yml
		archrig guests stop
		once=$(seconds_of archrig hunt -j1 -t "$target" --tries 1)
		archrig hunt -j1 -t "$target" --time "$(awk "BEGIN { print 3 + 3 * $once }")" --format json 2>/dev/null |
			jq -r '.results[0].hunt | .schedules / .seconds' |
			awk -v target="$target" -v once="$once" '{
				printf "%-8s %5.1f schedules a second on one core   %4.1f with a boot for each   %.1f times the rate\n",
					target, $1, 1 / once, $1 * once }'
	done
}
