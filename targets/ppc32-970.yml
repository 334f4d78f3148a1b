extends: ppc64-970
description: 32-bit PowerPC programs on a 970MP and its 64-bit kernel
order: 70

facts:
  elf_machine: 20 # EM_PPC
  word_size: 32

toolchain:
  triplet: powerpc-linux-gnu
  # The second pair builds the kernel and the agent.
  packages: [gcc-powerpc-linux-gnu, libc6-dev-powerpc-cross,
             gcc-powerpc64-linux-gnu, libc6-dev-ppc64-cross]
  libraries: /usr/powerpc-linux-gnu/lib
  guest_libraries: /lib/powerpc-linux-gnu
  loader: /lib/ld.so.1
  cpu_family: ppc
  rust_target: powerpc-unknown-linux-gnu

kernel:
  elf_machine: 21 # EM_PPC64
