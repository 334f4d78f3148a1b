# shellcheck shell=bash
# archrig profile.

# expect_share FOLDED PATTERN PERCENT [AMONG]: the stacks that match have that share, within
# 3 points, of all samples or of those whose stacks match AMONG.
expect_share() {
	awk -v pattern="$2" -v wanted="$3" -v among="${4-.}" '
		$0 ~ among { all += $NF; if ($0 ~ pattern) some += $NF }
		END {
			share = all >= 200 ? 100 * some / all : -1
			if (share < wanted - 3 || share > wanted + 3) {
				printf "%s has %d of %d samples in %s\n", pattern, some, all, among
				exit 1
			}
		}' "$1" || fail "$(cat "$1")"
}

# Static, so that the split is of the whole program: on s390x the loader would be 5% of it.
test_known_split_on_every_target() {
	local target
	expect_status 0 archrig-checked profile -t all --folded stacks "$PROGRAMS/split.c" --cflags -static
	for target in $DEFAULT_TARGETS ppc64-970 ppc32-970 sparcv8plus s390x ppc64le; do
		expect_share stacks ';main;heavy ' 75 "^$target;"
		expect_share stacks ';main;light ' 25 "^$target;"
	done
	expect_in "$OUT" '^( +7[2-8]\.[0-9]%){10}  heavy$'
	expect_in "$OUT" '^( +2[2-8]\.[0-9]%){10}  light$'
}

test_threads_and_processes() {
	local way
	cp "$PROGRAMS/split.c" .
	for way in threads processes; do
		echo "cases: {split: {args: $way, cflags: -DROUNDS=6}}" >archrig.yml
		expect_status 0 archrig-checked profile -t ppc32 --folded stacks split
		expect_share stacks ';heavy ' 75
		expect_share stacks ';light ' 25
	done
}

test_tables_listing_and_flame_graph() {
	cross_cc ppc32 -o split "$PROGRAMS/split.c"
	expect_status 0 archrig-checked profile -t ppc32 --flame flame.svg ./split
	expect_in "$OUT" 'instructions, not cycles'
	expect_in "$OUT" '^ +7[0-9.]+% +7[0-9.]+%  heavy$'
	expect_in "$OUT" '%  split\.c:22 in heavy$'
	expect_in "$OUT" '^heavy on ppc32'
	# The counted clock spreads the samples over the loop, where the fast one has a single address.
	(($(grep -cE '^ +[0-9.]+%  0x[0-9a-f]+  [a-z]+' "$OUT") >= 6)) || fail "$(cat "$OUT")"
	expect_in flame.svg '^<svg.*xmlns'
	expect_in flame.svg 'heavy'
	expect_not_in flame.svg '<script|href='

	expect_status 0 archrig-checked profile -t ppc32 --annotate light --rows 1 ./split
	expect_in "$OUT" '^light on ppc32'
	expect_in "$OUT" '  blr'
	expect_in "$OUT" 'and [0-9]+ more'
	expect_status 0 archrig-checked profile -t ppc32 --annotate absent ./split
	expect_in "$ERR" "no function 'absent'"
}

test_generated_code_with_a_hostile_name() {
	cat >spin.c <<-'EOF'
		#include "assembler.h"
		#include <unistd.h>
		int main(void)
		{
		    Code code = code_new();
		    char path[64];
		    emit_enter(&code);
		    const uint8_t *top = code.next;
		    emit_operation(&code, OP_ADD, FIRST, SECOND);
		    jump_aim(emit_jump(&code, ALWAYS), top);
		    emit_leave(&code);
		    sprintf(path, "/tmp/perf-%d.map", getpid());
		    FILE *map = fopen(path, "w");
		    fprintf(map, "%lx %lx <b>;\033[2J\n", (long)code.start, (long)(code.next - code.start));
		    fclose(map);
		    return code_finish(&code)(0, 0) == 0;
		}
	EOF
	expect_status 1 archrig-checked profile -t ppc32 --timeout 1 --cflags "-I$ROOT/cases/assembler" \
		--folded stacks --flame flame.svg spin.c
	expect_in "$ERR" 'spin was stopped after 1 s'
	expect_in stacks ';main;<b>:[^;]*2J [0-9]+$'
	expect_in "$OUT" '%  0x[0-9a-f]+  add r3,r4,r3'
	expect_not_in flame.svg '<b>'
	cat "$OUT" stacks flame.svg >everything
	expect_not_in everything $'\033'
}

test_trouble_and_refusals() {
	echo 'int puts(const char *); int main(void) { puts("out of luck"); return 3; }' >fails.c
	echo 'int main(void) { return oops; }' >broken.c
	expect_status 1 archrig-checked profile -t ppc32 fails.c
	expect_in "$OUT" 'too few to trust'
	expect_in "$ERR" 'exited with status 3'
	expect_in "$ERR" 'out of luck'
	expect_status 2 archrig-checked profile -t ppc32 --folded absent/stacks fails.c
	expect_in "$ERR" 'cannot write absent/stacks'
	expect_status 1 archrig-checked profile -t ppc32 broken.c
	expect_in "$ERR" 'oops'
	expect_refusal 'with -t' profile fails.c
	expect_refusal 'name the case' profile -t ppc32
	expect_refusal 'choose one' profile -t ppc32 fails.c broken.c
	expect_refusal 'interval' profile -t ppc32 --interval 5 fails.c
}

# While the agent waits for the host to read, the program must not run on unsampled.
test_a_stalled_host_loses_no_samples() {
	local profiler
	local -a command=(archrig-checked profile -t ppc32 "$PROGRAMS/split.c" --cflags '-static -DROUNDS=10')
	expect_status 0 "${command[@]}" --folded calm
	"${command[@]}" --folded stalled >/dev/null &
	profiler=$!
	while kill -STOP "$profiler" 2>/dev/null; do
		sleep 0.5
		kill -CONT "$profiler" 2>/dev/null || true
		sleep 0.1
	done
	wait "$profiler"
	awk '{ samples[FILENAME] += $NF } END { exit samples["stalled"] < 0.95 * samples["calm"] }' calm stalled ||
		fail "$(cat calm stalled)"
}
