defaults:
  source: stacks.c
cases:
  through_libc: {args: through_libc}
  through_plugin: {args: through_plugin, libraries: {libplugin.so: plugin.c}}
  through_signal: {args: through_signal}
  through_alternate_stack: {args: through_alternate_stack}
  inlined: {args: inlined}
  recursion: {args: recursion}
  many_threads: {args: many_threads}
  through_named_jit: {args: through_named_jit}
  through_unnamed_jit: {args: through_unnamed_jit}
  traced_child: {args: traced_child}
  no_tables:
    args: through_signal
    cflags: -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-omit-frame-pointer
  static: {args: through_alternate_stack, cflags: -static}
  static_without_lines: {args: through_libc, cflags: -static -g0}
  stripped: {args: through_libc, ldflags: -s}
  names: {source: names.cc, targets: default}
