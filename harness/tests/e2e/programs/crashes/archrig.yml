defaults:
  source: crashes.c
cases:
  null_store: {args: null_store}
  null_move: {args: null_move}
  null_call: {args: null_call}
  overflow: {args: overflow}
  overflow_in_thread: {args: overflow_in_thread}
  wide_overflow: {args: wide_overflow}
  trap: {args: trap}
  child_fails_case: {args: child_fails_case}
  death_tests: {args: death_tests}
  coreless: {args: coreless}
  through_handler: {args: through_handler}
