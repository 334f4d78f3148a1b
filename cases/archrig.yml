# The case library. docs/cases.md gives the lesson of each family.
#
# A case named twin_* is another case with one fault switched on. It runs on every target, and is
# expected to be caught on just those where the fault shows.

defaults:
  protocol: tap
  cflags: -Wall -Wextra

cases:
  # TLS fast path
  tls_inline:
    source: tls/tls_inline.c
  twin_tls_no_bias:
    source: tls/tls_inline.c
    cflags: -DTWIN_NO_BIAS
    expect:
      targets: [ppc32, ppc64, ppc64-970, ppc32-970, ppc64le]
      reason: PowerPC's thread register points 0x7000 bytes into the block
  tls_models:
    libraries: {libplugin.so: tls/plugin.c}
  tls_cost:
    clock: counted
  tls_spr259:
    cpus: 2
    # QEMU's SPARC machine has one CPU.
    targets: &multiprocessors [ppc32, ppc64, x86, ppc64-970, ppc32-970, s390x, ppc64le]

  # Timebase
  timebase_frequency:
    source: timebase/timebase_frequency.c
    clock: counted
  twin_timebase_single_read:
    source: timebase/timebase_frequency.c
    cflags: -DTWIN_SINGLE_READ
    clock: counted
    expect:
      targets: [ppc32, ppc32-970]
      verdict: fail
      reason: one mftb puts the lower word into the upper half of the result
  twin_timebase_cpu_clock:
    source: timebase/timebase_frequency.c
    cflags: -DTWIN_CPU_CLOCK
    clock: counted
    expect:
      targets: [ppc64, ppc64-970, ppc32-970, s390x, ppc64le]
      verdict: fail
      reason: the counter does not run at the processor's frequency
  timebase_carry:
    source: timebase/timebase_carry.c
    clock: counted
  twin_timebase_no_retry:
    source: timebase/timebase_carry.c
    cflags: -DTWIN_NO_RETRY
    clock: counted
    expect:
      targets: [ppc32, ppc32-970]
      verdict: fail
      reason: the upper word is from before the carry, and the lower from after it
  timebase_cpus:
    cpus: 2
    targets: *multiprocessors
  timebase_word_sizes:
    # The 64-bit targets whose kernels also run 32-bit programs.
    targets: [ppc64, sparcv9, x86_64, ppc64-970]

  # Type profiling in generated code
  type_profile:
    source: type_profile/type_profile.c
  twin_type_profile_truncated:
    source: type_profile/type_profile.c
    cflags: -DTWIN_TRUNCATED
    expect:
      targets: [ppc32, ppc64, sparcv9, ppc64-970, ppc32-970, sparcv8plus, s390x, ppc64le]
      verdict: fail
      reason: a load holds 13 bits of offset on SPARC, 16 on PowerPC and 20 on IBM Z
  type_profile_threads:
    source: type_profile/type_profile_threads.c
    clock: counted
  type_profile_cpus:
    source: type_profile/type_profile_threads.c
    cpus: 2
    targets: *multiprocessors

  # Profiler attribution
  profile_nops:
    source: profiling/profile_nops.c
    clock: counted
  twin_profile_fast_clock:
    source: profiling/profile_nops.c
    clock: fast
    expect:
      verdict: fail
      reason: on the fast clock a sample can land only on a block's first instruction
  profile_shares:
    clock: counted
  profile_threads:
    clock: counted

  # Endless compilation. Without sibling calls the stack shows every function.
  jit:
    source: hangs/jit_*.c
    cflags: -Wall -Wextra -fno-optimize-sibling-calls
    args: ppc sparc s390 i386 x86_64
  twin_jit_endless:
    source: hangs/jit_*.c
    cflags: -DTWIN_ENDLESS -fno-optimize-sibling-calls
    timeout: 1
    expect:
      targets: [sparcv9, sparcv8plus]
      verdict: hang
      kind: spin
      culprit: eliminate_dead_code
      reason: the pass takes %g0 for a result that is still to be discarded

  # Portability
  alignment:
    source: portability/alignment.c
  twin_alignment_cast:
    source: portability/alignment.c
    cflags: -DTWIN_CAST
    expect:
      targets: [sparcv9, sparcv8plus]
      verdict: crash
      culprit: load_word
      reason: SPARC answers a misaligned load with SIGBUS
  byte_order:
    source: portability/byte_order.c
  twin_byte_order_first_half:
    source: portability/byte_order.c
    cflags: -DTWIN_FIRST_HALF
    expect:
      targets: [ppc32, ppc64, sparcv9, ppc64-970, ppc32-970, sparcv8plus, s390x]
      verdict: hang
      kind: blocked
      culprit: wait_for_change
      reason: big-endian, the kernel watches the half that does not change
  char_sign:
    source: portability/char_sign.c
  twin_char_sign_plain:
    source: portability/char_sign.c
    cflags: -DTWIN_PLAIN
    expect:
      targets: [ppc32, ppc64, ppc64-970, ppc32-970, s390x, ppc64le]
      verdict: fail
      reason: plain char is unsigned, so -1 becomes 255
  page_size:
    source: portability/page_size.c
  twin_page_size_4096:
    source: portability/page_size.c
    cflags: -DTWIN_4096
    expect:
      targets: [ppc64, sparcv9, ppc64-970, ppc32-970, sparcv8plus, ppc64le]
      verdict: fail
      reason: pages are larger than 4096 bytes
  atomics64:
    source: portability/atomics64.c
    clock: counted
  twin_atomics64_volatile:
    source: portability/atomics64.c
    cflags: -DTWIN_VOLATILE
    clock: counted
    expect:
      targets: [ppc32, i386, ppc32-970]
      verdict: fail
      reason: the value is stored in two halves
  time64:
    source: portability/time64.c
  twin_time64_default_width:
    source: portability/time64.c
    cflags: -DTWIN_DEFAULT_WIDTH
    expect:
      targets: [ppc32, i386, ppc32-970, sparcv8plus]
      verdict: fail
      reason: time_t has 32 bits
  x87_precision:
    source: portability/x87_precision.c
  twin_x87_precision_unrounded:
    source: portability/x87_precision.c
    cflags: -DTWIN_UNROUNDED
    timeout: 1
    expect:
      targets: i386
      verdict: hang
      kind: spin
      culprit: settle_quotient
      reason: an 80-bit quotient never equals its 64-bit copy
  signal_stack:
    source: portability/signal_stack.c
  twin_signal_stack_fixed_size:
    source: portability/signal_stack.c
    cflags: -DTWIN_FIXED_SIZE
    # On x86 the frame takes from 1.6 to 3.6 KB, by the versions of Linux and QEMU.
    targets: [ppc32, ppc64, sparcv9, ppc64-970, ppc32-970, sparcv8plus, s390x, ppc64le]
    expect:
      targets: [ppc64, ppc64-970, ppc32-970, ppc64le]
      verdict: fail
      reason: the kernel refuses a stack too small for its frame
