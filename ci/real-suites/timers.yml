# Those that leave the system's time alone, since they also run natively.
build: >-
  make -C timers CC="$CC" TEST_GEN_PROGS_EXTENDED=
programs: timers/*
defaults:
  timeout: 900
  skip_status: 4
cases:
  inconsistency-check:
    args: -t 1
  threadtest:
    args: -t 2
