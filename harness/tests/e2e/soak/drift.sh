# shellcheck shell=bash
# Many jobs through one warm guest, while both sides are watched for leaks and drift.

# note_process NAME PID: appends its resident kilobytes and its descriptors to the file NAME.
note_process() {
	local pages descriptors=("/proc/$2/fd"/*)
	if read -r _ pages _ 2>/dev/null <"/proc/$2/statm" && ((pages > 0)); then
		echo "$((pages * PAGE_KILOBYTES)) ${#descriptors[@]}" >>"$1"
	fi
}

has_guest() {
	[[ $(process_named qemu) ]]
}

# watch_host PID: until it has ended.
watch_host() {
	local keeper qemu
	await has_guest
	keeper=$(process_named archrig-keeper) qemu=$(process_named qemu)
	while kill -0 "$1" 2>/dev/null; do
		note_process archrig "$1"
		note_process keeper "$keeper"
		note_process qemu "$qemu"
		sleep 0.2
	done
	wait "$1"
}

# Each of these two writes `probed`: for each job the host's time, and then what probe.c printed.
# One archrig holds one lease throughout.
jobs_by_run() {
	archrig run -t "$1" -j1 --repeat "$2" --results results probe >report &
	watch_host $! || fail "$(cat report)"
	find results -name stdout -printf '%T@ %p\n' | sort -n |
		awk '{ getline line <$2; close($2); print $1, line }' >probed
	rm -r results
}

# Each job is a new lease, and has a shared directory.
jobs_by_exec() {
	local line index
	for ((index = 0; index < $2; index++)); do
		line=$(archrig exec -t "$1" ./probe)
		echo "$EPOCHREALTIME $line"
	done >probed &
	watch_host $!
	rm archrig
}

# quantile FILE COLUMN TENTH SHARE
quantile() {
	awk -v column="$2" -v tenth="$3" -v count="$(wc -l <"$1")" '
		NR > int(count * (tenth - 1) / 10) && NR <= int((count * tenth + 9) / 10) { print $column }' "$1" |
		sort -g | awk -v share="$4" '{ values[NR] = $1 } END { print values[int(NR * share) + 1] }'
}

# compare TITLE FILE COLUMN CONDITION [SHARE]: on `early` and `late`, the medians or other quantiles
# of the second tenth, since the first warms up, and of the last.
compare() {
	local share=${5:-0.5}
	awk -v title="$1" -v early="$(quantile "$2" "$3" 2 "$share")" -v late="$(quantile "$2" "$3" 10 "$share")" 'BEGIN {
		holds = early != "" && late != "" && ('"$4"')
		printf "  %-32s %10s %10s%s\n", title, early, late, holds ? "" : "  FAILED: '"$4"'"
		exit !holds
	}' || DRIFTED=true
}

# soak_guest TARGET run|exec COUNT
soak_guest() {
	local name
	mkdir "$1-$2" && cd "$1-$2" || return
	cross_cc "$1" -o probe "$ROOT/harness/tests/e2e/soak/probe.c"
	"jobs_by_$2" "$1" "$3"
	archrig guests stop
	printf '%-34s %10s %10s\n' "$1, $3 jobs by $2" early late
	expect_equal "$(wc -l <probed) jobs, $(cut -d ' ' -f 2 probed | sort -u | wc -l) guest" "$3 jobs, 1 guest"
	awk 'NR > 1 { printf "%.1f %.1f %.1f\n", ($3 - last) / 1e3, $1 * 1e3 - $3 / 1e3, ($1 - first) * 1e3 - ($4 - up) / 1e3 }
		NR == 1 { first = $1; up = $4 } { last = $3 }' probed >clocks
	# The median would follow the host's load.
	compare 'ms for the quickest jobs' clocks 1 'late < 3 * early' 0.01
	compare 'guest: time of day, ms behind' clocks 2 'late > -100 && late < 100'
	# Between calls of exec a guest may be paused, and this clock with it.
	[[ $2 == exec ]] || compare 'guest: monotonic, ms behind' clocks 3 '(late - early) ^ 2 < 500 ^ 2'
	compare 'guest: KB in use' probed 5 'late < early + 4096'
	compare 'guest: tasks' probed 6 'late < early + 8'
	for name in archrig keeper qemu; do
		[[ -e $name ]] || continue
		compare "$name: resident KB" "$name" 1 "late < early + ${GROWTH_KILOBYTES[$name]}"
		compare "$name: descriptors" "$name" 2 'late < early + 8'
	done
	cd ..
}

# QEMU grows as the guest first touches its memory, and as translated code fills its buffer.
declare -A GROWTH_KILOBYTES=([archrig]=4096 [keeper]=256 [qemu]=65536)

test_drift() {
	local target count=${SOAK_JOBS:-20000}
	PAGE_KILOBYTES=$(($(getconf PAGESIZE) / 1024)) DRIFTED=false
	export LC_ALL=C
	for target in ${TEST_TARGETS:-$DEFAULT_TARGETS}; do
		soak_guest "$target" run $((count - count / 4))
		soak_guest "$target" exec $((count / 4))
	done
	! $DRIFTED || fail "something leaked or drifted"
	await nothing_is_left
}
