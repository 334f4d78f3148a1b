options: -DLIBUV_BUILD_BENCH=OFF
goals: uv_run_tests # uv_run_tests_a has the same tests, linked statically
cases:
  uv_test:
    split: $ARCHRIG_EXEC ./uv_run_tests --list | cut -d' ' -f1
    skip_status: 7
    env: UV_TEST_TIMEOUT_MULTIPLIER=10
    timeout: 120
