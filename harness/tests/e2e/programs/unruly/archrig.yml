defaults:
  source: unruly.c
cases:
  fork_bomb: {args: fork_bomb, timeout: 1}
  after_fork_bomb: {command: 'true'}
  all_memory: {args: all_memory}
  after_all_memory: {command: 'true'}
  full_tmp: {command: cat /dev/zero >/tmp/all}
  after_full_tmp: {command: head -c 20000000 /dev/zero >/tmp/some}
  endless_output: {command: 'yes', timeout: 1}
  long_line: {args: long_line, env: LINE_MEGABYTES, timeout: 10m}
  huge_plan: {command: 'printf "1..4000000000\nok 1\n"'}
  deep_subtests: {args: deep_subtests}
  thousand_threads: {args: thousand_threads}
  deep_threads: {args: deep_threads, timeout: 2m}
  after_threads: {command: 'true'}
  garble_channel: {args: garble_channel, user: root}
  after_garble_channel: {command: 'true'}
