# shellcheck shell=bash
# The case library, on every target.

# A jq expression's value for the last run.
of_results() {
	jq -r "[.results[] | $1] | unique | join(\" \")" "$RESULTS/results.json"
}

test_library_ends_as_expected() {
	run_cases 0 -t all "$ROOT/cases"
	expect_status 0 archrig-checked report --baseline "$ROOT/results/baseline" "$RESULTS"
	expect_equal "$(of_results .target)" \
		'i386 ppc32 ppc32-970 ppc64 ppc64-970 ppc64le s390x sparcv8plus sparcv9 x86_64'

	# Every twin is caught somewhere, and nothing else is.
	expect_equal "$(of_results 'select(.verdict | IN("pass", "skip") | not) | .case')" \
		"$(of_results '.case | select(startswith("twin_"))')"
	expect_equal "$(of_results 'select(.verdict == "skip") | .case + "@" + .target')" \
		"$(echo timebase_carry@sparcv{8plus,9} tls_spr259@{i386,s390x,x86_64} \
			twin_timebase_no_retry@sparcv{8plus,9})"

	expect_equal "$(of_results 'select(.case == "twin_jit_endless" and .verdict == "hang") | .target')" \
		'sparcv8plus sparcv9'
	expect_results twin_jit_endless '.verdict == "pass" or (.diagnosis |
		.culprit == "eliminate_dead_code" and (.summary | contains("2 other threads idle")) and
		(.threads | map(.name)[1:] == ["collector", "finalizer"]) and
		(.threads[0] | calls(["eliminate_dead_code", "compile_method", "trampoline", "Table.initialize",
			"compile_method", "trampoline", "Library.build", "main"])))'

	local output
	for output in "$RESULTS"/*/twin_profile_fast_clock/stdout; do
		expect_in "$output" '^not ok 2 - the first nop .* has (9[0-9]|100)% of the samples'
	done
}

test_endless_compilation_follows_the_register_set() {
	cp -r "$ROOT"/cases/{assembler,hangs} .
	cat >archrig.yml <<-EOF
		defaults: {source: hangs/jit_*.c, cflags: -DTWIN_ENDLESS, timeout: 1}
		cases:
		  other_sets: {source: hangs/jit_*.c, args: ppc s390 i386 x86_64}
		  sparc_set: {source: hangs/jit_*.c, args: sparc}
	EOF
	run_cases 1 -t ppc32 . '*_set*'
	expect_results other_sets '.verdict == "pass" and .tests.passed == 8'
	expect_results sparc_set '.verdict == "hang" and .diagnosis.culprit == "eliminate_dead_code"'
}

test_further_packages_only_on_request() {
	local further='s390x|ppc64el|powerpc64le|multilib|qemu-system-misc'
	expect_status 0 archrig targets -t default --packages
	expect_not_in "$OUT" "$further"
	expect_status 0 archrig targets -t all --packages
	expect_equal "$(grep -cE "$further" "$OUT")" 6
}

# A 32-bit program's addresses may have any upper half, in whichever register.
test_sparcv8plus_swaps_at_32_bit_addresses() {
	cat >swaps.c <<-'EOF'
		#define SWAP(base)                                                                      \
		    __asm__ volatile("mov -1, %%g1; sllx %%g1, 32, %%g1; or %%g1, %1, %%" base ";"      \
		                     "add %0, 1, %%g1; cas [%%" base "], %0, %%g1; mov %%g1, %0"        \
		                     : "=&r"(seen) : "r"(&word), "0"(word) : "g1", base, "memory")
		static int word, seen;
		int main(void)
		{
		    SWAP("o3");
		    SWAP("l3");
		    return word != 2 || seen != 1;
		}
	EOF
	run_cases 0 -t sparcv8plus swaps.c
}

# The C library sets the rounding mode with a form of `mffs` that is POWER9's.
test_970_runs_the_math_library() {
	cat >rounds.c <<-'EOF'
		#include <fenv.h>
		#include <math.h>
		static volatile double angle = 0.5;
		int main(void)
		{
		    fesetround(FE_UPWARD);
		    return fabs(sin(angle) - 0.4794) > 1e-3 || fegetround() != FE_UPWARD;
		}
	EOF
	run_cases 0 -t ppc64-970,ppc32-970 rounds.c
}

# Halted between short sleeps, QEMU's 970 soon misses a timer and never wakes.
test_970_survives_short_sleeps() {
	cat >naps.c <<-EOF
		#include <time.h>
		int main(void)
		{
		    for (long i = 0; i < 8000; i++)
		        nanosleep(&(struct timespec){.tv_nsec = 20000 + i * 37 % 150000}, 0);
		}
	EOF
	run_cases 0 -t ppc64-970 naps.c
}
