# shellcheck shell=bash
# Many jobs through one warm guest, while both sides are watched for leaks and drift.

# note_process NAME PID: appends to the file NAME its resident kilobytes, its descriptors, its
# milliseconds of CPU, and the time.
note_process() {
	local stat descriptors=("/proc/$2/fd"/*)
	if read -ra stat 2>/dev/null <"/proc/$2/stat" && ((stat[23] > 0)); then
		echo "$((stat[23] * PAGE_KILOBYTES)) ${#descriptors[@]} $(((stat[13] + stat[14]) * 10)) $EPOCHREALTIME" >>"$1"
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
	jq -r 'select(.verdict != "pass") | "attempt \(.attempt): \(.reason)"' results/attempts.jsonl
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

# QEMU's milliseconds of CPU for a job, in each tenth of the jobs. Wall time follows the host's load.
cost_by_tenth() {
	awk 'NR == FNR { ended[++count] = $1; next }
		{ while (done < count && ended[done + 1] <= $4) done++; last = $3 }
		done > before && done >= count * (tenth + 1) / 10 && tenth < 9 {
			printf "%.1f\n", ($3 - cpu) / (done - before); cpu = $3; before = done; tenth++
		}
		END { if (done > before) printf "%.1f\n", (last - cpu) / (done - before) }' probed qemu
}

# median FILE COLUMN TENTH
median() {
	awk -v column="$2" -v tenth="$3" -v count="$(wc -l <"$1")" '
		NR > int(count * (tenth - 1) / 10) && NR <= int((count * tenth + 9) / 10) { print $column }' "$1" |
		sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

# compare TITLE FILE COLUMN CONDITION: on `early`, which is the second tenth since the first warms
# up, and on `late`.
compare() {
	awk -v title="$1" -v early="$(median "$2" "$3" 2)" -v late="$(median "$2" "$3" 10)" 'BEGIN {
		holds = early != "" && late != "" && ('"$4"')
		printf "  %-32s %10s %10s%s\n", title, early, late, holds ? "" : "  FAILED: '"$4"'"
		exit !holds
	}' || DRIFTED=true
}

# soak_guest TARGET run|exec COUNT
soak_guest() {
	local name lives
	mkdir "$1-$2" && cd "$1-$2" || return
	cross_cc "$1" -o probe "$ROOT/harness/tests/e2e/soak/probe.c"
	"jobs_by_$2" "$1" "$3"
	archrig guests stop
	printf '%-34s %10s %10s\n' "$1, $3 jobs by $2" early late
	lives=$(cut -d ' ' -f 2 probed | uniq -c | awk '{ print $1 }' | xargs)
	[[ $lives == "$3" ]] || { echo "  FAILED: not one guest, but guests with $lives jobs" && DRIFTED=true; }
	awk 'NR == 1 { first = $1; up = $4 }
		{ printf "%.1f %.1f\n", $1 * 1e3 - $3 / 1e3, ($1 - first) * 1e3 - ($4 - up) / 1e3 }' probed >clocks
	cost_by_tenth >costs
	compare 'qemu: ms of CPU for a job' costs 1 'late < 2 * early'
	compare 'guest: time of day, ms behind' clocks 1 'late > -100 && late < 100'
	# Between calls of exec a guest may be paused, and this clock with it.
	[[ $2 == exec ]] || compare 'guest: monotonic, ms behind' clocks 2 '(late - early) ^ 2 < 500 ^ 2'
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
