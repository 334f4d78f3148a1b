description: 64-bit SPARC (UltraSPARC IIi)
aliases: [sparc64, sparc64-linux-gnu, sparcv9-linux-gnu]
default: true
order: 30

facts:
  elf_machine: 43 # EM_SPARCV9
  word_size: 64
  byte_order: big
  char: signed
  page_size: 8192
  strict_alignment: true

toolchain:
  triplet: sparc64-linux-gnu
  packages: [gcc-sparc64-linux-gnu, libc6-dev-sparc64-cross]
  libraries: [/usr/sparc64-linux-gnu/lib, /usr/sparc64-linux-gnu/lib64]
  guest_libraries: /lib/sparc64-linux-gnu
  loader: /lib64/ld-linux.so.2
  cpu_family: sparc64
  rust_target: sparc64-unknown-linux-gnu

kernel:
  name: sparcv9
  arch: sparc64
  triplet: sparc64-linux-gnu
  config: sparcv9.config
  compat_machine: 2 # EM_SPARC
  arguments: console=ttyS0 lpj=400000 # saves measuring the delay loop

qemu:
  program: qemu-system-sparc64
  package: qemu-system-sparc
  machine: sun4u
  bus: pciB # the other buses are full
  max_cpus: 1
  max_memory: 3G
