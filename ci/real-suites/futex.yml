build: make -C futex/functional CC="$CC"
programs: futex/functional/futex_*
cases:
  futex_requeue_pi*:
    user: root # for real-time threads
  futex_wait_timeout:
    timeout: 10
    expect:
      targets: [ppc32, i386, sparcv8plus]
      verdict: hang
      reason: &narrow it gives futex_waitv a 32-bit timespec, and that call takes only the 64-bit one
  futex_wait_wouldblock:
    expect: {targets: ppc32, verdict: fail, reason: *narrow}
  # These give their threads 10 ms to start waiting, which a busy host does not always allow.
  futex_requeue: {clock: counted}
  futex_wait: {clock: counted}
  futex_waitv: {clock: counted}
