defaults:
  source: waits.c
  timeout: 600
cases:
  three_locks: {args: three_locks}
  three_locks_and_a_ticker: {args: three_locks_and_a_ticker, timeout: 1}
  relock: {args: relock}
  relock_in_a_crowd: {args: relock_in_a_crowd}
  relock_under_watchdog: {args: relock_under_watchdog, timeout: 1}
  owner_exited: {args: owner_exited}
  join_while_holding: {args: join_while_holding}
  fork_while_holding: {args: fork_while_holding}
  rwlock_cycle: {args: rwlock_cycle}
  lost_wakeup: {args: lost_wakeup}
  lost_wakeup_and_a_ticker: {args: lost_wakeup_and_a_ticker, timeout: 1}
  own_pipe: {args: own_pipe}
  poll_pipe: {args: poll_pipe}
  select_pipes: {args: select_pipes}
  select_timer: {args: select_timer, timeout: 0.5}
  epoll_child: {args: epoll_child}
  epoll_many: {args: epoll_many}
  semaphore_set: {args: semaphore_set}
  semaphore_set_for_a_while: {args: semaphore_set_for_a_while, timeout: 0.5}
  tcp_peers: {args: tcp_peers}
  file_lock: {args: file_lock}
  stop_self: {args: stop_self}
  fifo_after_vfork: {args: fifo_after_vfork}
