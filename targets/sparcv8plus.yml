extends: sparcv9
description: 32-bit SPARC programs on the sparcv9 kernel
aliases: [sparc, sparc32, sparc32plus, sparc-linux-gnu]
order: 80

facts:
  elf_machine: 2 # EM_SPARC, which stands for EM_SPARC32PLUS too
  word_size: 32

toolchain:
  flags: -m32
  packages: [gcc-sparc64-linux-gnu, libc6-dev-sparc64-cross, gcc-multilib-sparc64-linux-gnu]
  libraries: /usr/sparc64-linux-gnu/lib32
  guest_libraries: /lib32
  loader: /lib/ld-linux.so.2
  cpu_family: sparc
  rust_target: sparc-unknown-linux-gnu

kernel:
  elf_machine: 43 # EM_SPARCV9
