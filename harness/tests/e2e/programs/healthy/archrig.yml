defaults:
  source: healthy.c
cases:
  socket_timeout: {args: socket_timeout}
  timer_descriptor: {args: timer_descriptor}
  posix_timer: {args: posix_timer}
  signals_and_sleepers: {args: signals_and_sleepers}
  traces_its_child: {args: traces_its_child}
