# shellcheck shell=bash
# What the benchmarks share.

# Sets CC and the array QEMU_USER for a target.
choose_target() {
	local triplet
	triplet=$(archrig toolchain cmake -t "$1" | sed -n 's/^set(CMAKE_C_COMPILER \(.*\)-gcc)/\1/p')
	CC=$triplet-gcc
	case $1 in
	ppc32) QEMU_USER=(qemu-ppc) ;;
	sparcv9) QEMU_USER=(qemu-sparc64) ;;
	*) QEMU_USER=("qemu-$1") ;;
	esac
	[[ ! -d /usr/$triplet ]] || QEMU_USER+=(-L "/usr/$triplet")
}

# build_program NAME OUTPUT [FLAG...], from ci/bench/programs/NAME.c
build_program() {
	"$CC" -O2 -o "$2" "$ROOT/ci/bench/programs/$1.c" "${@:3}"
}

seconds_of() {
	local start=$EPOCHREALTIME
	"$@" >/dev/null </dev/null || {
		echo "failed: $*" >&2
		return 1
	}
	awk "BEGIN { print $EPOCHREALTIME - $start }"
}

median() {
	sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

# print_ratio LABEL OURS OTHER_NAME THEIRS, with the times in seconds
print_ratio() {
	awk -v label="$1" -v ours="$2" -v name="$3" -v theirs="$4" 'BEGIN {
		printf "%-8s archrig %8.1f ms   %s %8.1f ms   %.2f times as fast\n",
			label, ours * 1000, name, theirs * 1000, theirs / ours }'
}

# compare LABEL ROUNDS OTHER_NAME: the medians of the functions `ours` and `theirs`, taken in turn.
compare() {
	local round
	ours >/dev/null </dev/null
	for ((round = 0; round < $2; round++)); do
		seconds_of ours >>"ours-$1"
		sleep 0.15 # until our guests have paused
		seconds_of theirs >>"theirs-$1"
	done
	print_ratio "$1" "$(median <"ours-$1")" "$3" "$(median <"theirs-$1")"
}
