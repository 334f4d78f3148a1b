# The tests that Python drives are left out, with the programs that only they use.
options: >-
  -Dgtest_build_tests=ON -DBUILD_GMOCK=OFF -DCMAKE_DISABLE_FIND_PACKAGE_Python=ON
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-g1
goals: >-
  googletest-death-test-test googletest-filepath-test googletest-listener-test
  googletest-message-test googletest-options-test googletest-param-test-test googletest-port-test
  googletest-printers-test googletest-test-part-test gtest-death-test_ex_catch_test
  gtest-death-test_ex_nocatch_test gtest-typed-test_test gtest-unittest-api_test
  gtest_environment_test gtest_main_unittest gtest_no_rtti_unittest gtest_no_test_unittest
  gtest_pred_impl_unittest gtest_premature_exit_test gtest_prod_test gtest_repeat_test
  gtest_skip_in_environment_setup_test gtest_skip_test gtest_sole_header_test gtest_stress_test
  gtest_throw_on_failure_ex_test gtest_unittest
defaults:
  timeout: 300
