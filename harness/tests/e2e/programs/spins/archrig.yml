defaults:
  source: spins.c
  timeout: 0.5
cases:
  around_helper: {args: around_helper}
  around_inlined_helper: {args: around_inlined_helper}
  in_inlined_function: {args: in_inlined_function}
  around_long_helper: {args: around_long_helper}
  around_libc: {args: around_libc}
  around_vdso: {args: around_vdso}
  among_idle_threads: {args: among_idle_threads}
  behind_a_yielder: {args: behind_a_yielder}
  behind_a_spin_lock: {args: behind_a_spin_lock}
  slow_and_unflushed: {args: slow_and_unflushed, timeout: 1}
  long_sleep: {args: long_sleep}
  in_spin_lock: {args: in_spin_lock}
