# Cases that take the guest's kernel down, each followed by one that needs a healthy guest.
defaults:
  timeout: 600
cases:
  wedge: {user: root, command: echo LOOP >/sys/kernel/debug/provoke-crash/DIRECT}
  after_wedge: {command: 'true'}
  panic: {user: root, command: echo PANIC >/sys/kernel/debug/provoke-crash/DIRECT}
  after_panic: {command: 'true'}
