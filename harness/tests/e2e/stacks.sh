# shellcheck shell=bash
# Stacks cross every kind of frame. TEST_TARGETS chooses other targets than the default ones.

# expect_stack CASE FUNCTION...: the culprit's stack has these functions, innermost first.
expect_stack() {
	local name=$1
	shift
	expect_results "$name" ".diagnosis.threads[0] | calls($(jq -nc '$ARGS.positional' --args "$@"))"
}

test_shapes() {
	run_cases 1 -j4 -t "${TEST_TARGETS:-default}" "$PROGRAMS/stacks"
	expect_results '.verdict == "hang" and .diagnosis.kind == "blocked"'

	expect_stack through_libc stop_here compare through_libc main
	expect_results through_libc '.diagnosis.threads[0] | .syscall != null
		and (.frames[] | select(.function == "compare") | .file == "stacks.c" and .line > 0)'
	expect_stack through_plugin stop_here call_back through_plugin main
	expect_stack static_without_lines stop_here compare through_libc main
	expect_results static_without_lines '.diagnosis.culprit == "stop_here"'

	local name
	for name in through_signal no_tables; do
		expect_stack "$name" stop_here on_alarm interrupted_leaf await_alarm through_signal main
	done
	for name in through_alternate_stack static; do
		expect_stack "$name" stop_here on_alarm_with_info interrupted_leaf await_alarm main
		expect_results "$name" '[.diagnosis.threads[0].frames[] | select(.signal)] | length == 1'
	done

	expect_stack inlined stop_here inner_inline outer_inline inlined main
	expect_results inlined '[.diagnosis.threads[0].frames[] | select(.inlined and .user)] | length == 2'
	expect_stack through_named_jit stop_here 'JIT::compiled method' run_generated main
	expect_stack through_unnamed_jit stop_here run_generated main
	expect_results through_unnamed_jit 'any(.diagnosis.threads[0].frames[]; .generated)'
	expect_stack traced_child stop_here traced_child main

	expect_stack recursion stop_here recursion main
	expect_results recursion '.diagnosis.threads[0].frames | length < 20 and any(.cycle_repeats >= 999)'
	expect_results many_threads '.diagnosis.threads | length == 21'
	expect_equal "$(cat "$RESULTS"/*/many_threads/stacks | grep -c ' idle_worker ')" \
		"$(jq '.targets | length' "$RESULTS/results.json")"
	expect_results stripped '.diagnosis.culprit | test("^stripped\\+0x[0-9a-f]+$")'
}

# Its symbol must not be taken to reach over its caller.
test_function_without_a_size() {
	cat >sizeless.c <<'EOT'
void poke(void);
__asm__(".text; .type poke, @function; poke: li 3, 0; stw 3, 0(3); blr");
__attribute__((noipa)) int caller(void) { poke(); return 1; }
int main(void) { return caller() + 1; }
EOT
	run_cases 1 -t ppc32 sizeless.c
	expect_stack sizeless poke caller main
}

# One sample in a hundred that lost a caller would be enough to move the blame for a spin.
test_every_instruction_without_tables() {
	local target
	for target in ppc32 ppc64 sparcv9; do
		expect_status 0 archrig profile -t "$target" --interval 20000 --folded folded \
			--cflags '-g0 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer' "$PROGRAMS/frames.c"
		(($(awk '/callee_/ { samples += $NF } END { print samples }' folded) > 500))
		expect_equal "$(grep callee_ folded | grep -v ';main;work;callee_')" ''
	done
}

test_cxx_names() {
	run_cases 1 -t ppc32,x86_64 "$PROGRAMS/stacks" names
	expect_results '.diagnosis.culprit == "store::Queue<int>::take"'
}

test_rust_names() {
	cat >mangled.c <<'EOT'
#include <unistd.h>
__attribute__((noipa)) int v0(void) __asm__("_RNvNtCs1234_5tokio7runtime4park");
__attribute__((noipa)) int legacy(void) __asm__("_ZN5tokio4task5block17h0123456789abcdefE");
int v0(void) { return pause() + 1; }
int legacy(void) { return v0() + 1; }
int main(void) { return legacy() + 1; }
EOT
	run_cases 1 -t ppc32 --cflags -g0 mangled.c
	expect_stack mangled tokio::runtime::park tokio::task::block main
}

test_separate_debug_file() {
	cross_cc ppc32 -o stacks "$PROGRAMS/stacks/stacks.c"
	powerpc-linux-gnu-objcopy --only-keep-debug stacks stacks.debug
	powerpc-linux-gnu-objcopy --strip-all --add-gnu-debuglink=stacks.debug stacks
	expect_status 124 archrig-checked exec ./stacks inlined
	expect_in "$ERR" 'inner_inline +stacks\.c:[0-9]+ +\(inlined\)'
}
