description: 32-bit big-endian PowerPC (e500mc)
aliases: [ppc, powerpc, powerpc32, powerpc-linux-gnu]
default: true
order: 10

facts:
  elf_machine: 20 # EM_PPC
  word_size: 32
  byte_order: big
  char: unsigned
  page_size: 4096
  strict_alignment: false

toolchain:
  triplet: powerpc-linux-gnu
  packages: [gcc-powerpc-linux-gnu, libc6-dev-powerpc-cross]
  libraries: /usr/powerpc-linux-gnu/lib
  guest_libraries: /lib/powerpc-linux-gnu
  loader: /lib/ld.so.1
  cpu_family: ppc
  rust_target: powerpc-unknown-linux-gnu

kernel:
  name: ppc32
  arch: powerpc
  triplet: powerpc-linux-gnu
  config: ppc32.config
  arguments: console=ttyS0

qemu:
  program: qemu-system-ppc
  package: qemu-system-ppc
  machine: ppce500
  cpu: e500mc
  max_cpus: 8
  max_memory: 3G
