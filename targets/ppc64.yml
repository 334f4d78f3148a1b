description: 64-bit big-endian PowerPC (POWER9)
aliases: [powerpc64, ppc64be, powerpc64-linux-gnu]
default: true
order: 20

facts:
  elf_machine: 21 # EM_PPC64
  word_size: 64
  byte_order: big
  char: unsigned
  page_size: 65536
  strict_alignment: false

toolchain:
  triplet: powerpc64-linux-gnu
  packages: [gcc-powerpc64-linux-gnu, libc6-dev-ppc64-cross]
  libraries: /usr/powerpc64-linux-gnu/lib
  guest_libraries: /lib/powerpc64-linux-gnu
  loader: /lib64/ld64.so.1
  cpu_family: ppc64
  rust_target: powerpc64-unknown-linux-gnu

kernel:
  name: ppc64
  arch: powerpc
  triplet: powerpc64-linux-gnu
  config: ppc64.config
  compat_machine: 20 # EM_PPC
  arguments: console=hvc0

qemu:
  program: qemu-system-ppc64
  package: qemu-system-ppc
  # x-vof replaces the slow SLOF firmware. Emulation has none of the Spectre workarounds.
  machine: pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off
  cpu: power9
  max_cpus: 8
  memory: 512M # every file takes at least one 64K page
  memory_step: 256M
  max_memory: 64G
