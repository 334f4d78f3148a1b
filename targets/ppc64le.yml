description: 64-bit little-endian PowerPC (POWER9)
aliases: [ppc64el, powerpc64le, powerpc64le-linux-gnu]
order: 100

facts:
  elf_machine: 21 # EM_PPC64
  word_size: 64
  byte_order: little
  char: unsigned
  page_size: 65536
  strict_alignment: false

toolchain:
  triplet: powerpc64le-linux-gnu
  packages: [gcc-powerpc64le-linux-gnu, libc6-dev-ppc64el-cross]
  libraries: /usr/powerpc64le-linux-gnu/lib
  guest_libraries: /lib/powerpc64le-linux-gnu
  loader: /lib64/ld64.so.2
  cpu_family: ppc64
  rust_target: powerpc64le-unknown-linux-gnu

kernel:
  name: ppc64le
  arch: powerpc
  triplet: powerpc64le-linux-gnu
  config: ppc64le.config
  arguments: console=hvc0

qemu:
  program: qemu-system-ppc64
  package: qemu-system-ppc
  # As for ppc64.
  machine: pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off
  cpu: power9
  max_cpus: 8
  memory: 512M
  max_memory: 64G
