# Each test must get the verdict that `meson test` gives it natively.
project('verdicts', 'c')
add_test_setup('usual', env: ['SETUP=usual'], exclude_suites: 'slow', is_default: true)
act = executable('act', 'act.c', build_by_default: false)

test('passes', act, suite: 'quick')
test('fails', act, args: ['exit', '3'])
test('crashes', act, args: ['raise', '11'])
test('skips', act, args: ['exit', '77'])
test('too_slow', act, args: ['sleep', '600'], timeout: 1)
test('left_out', act, args: ['exit', '1'], suite: 'slow')
test('odd / name', act, args: ['exit', '1'], should_fail: true)
test('environment', act, args: ['has', 'A=1 2', 'has', 'SETUP=usual'], env: {'A': '1 2'})
test('in_build', act, args: ['sees', 'act', 'sees', files('act.c')])
test('in_source', act, args: ['sees', 'act.c'], workdir: meson.current_source_dir())
test('gtest', act, args: ['exit', '0'], protocol: 'gtest')
test('script', find_program('sh'), args: ['-c', '"$0" say hello', act.full_path()], depends: act)

foreach name, does : {'fails': ['exit', '1'], 'passes': [], 'crashes': ['raise', '11'],
                      'skips': ['exit', '77'], 'hard_error': ['exit', '99']}
  test('should_fail_' + name, act, args: does, should_fail: true)
endforeach

foreach name, does : {'passes': ['say', '1..1', 'say', 'ok 1'],
                      'fails': ['say', '1..1', 'say', 'not ok 1'],
                      'skips': ['say', '1..0 # SKIP no GPU'],
                      'short': ['say', '1..2', 'say', 'ok 1'],
                      'bails_out': ['say', '1..2', 'say', 'ok 1', 'say', 'Bail out!'],
                      'crashes': ['say', '1..1', 'say', 'ok 1', 'raise', '11'],
                      'exits': ['say', '1..1', 'say', 'ok 1', 'exit', '1']}
  test('tap_' + name, act, args: does, protocol: 'tap')
  test('should_fail_tap_' + name, act, args: does, protocol: 'tap', should_fail: true)
endforeach
