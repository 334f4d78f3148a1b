description: 64-bit IBM Z
aliases: [systemz, s390x-linux-gnu, s390x-ibm-linux-gnu]
order: 90

facts:
  elf_machine: 22 # EM_S390
  word_size: 64
  byte_order: big
  char: unsigned
  page_size: 4096
  strict_alignment: false

toolchain:
  triplet: s390x-linux-gnu
  packages: [gcc-s390x-linux-gnu, libc6-dev-s390x-cross]
  libraries: /usr/s390x-linux-gnu/lib
  guest_libraries: /lib/s390x-linux-gnu
  loader: /lib/ld64.so.1
  cpu_family: s390x
  rust_target: s390x-unknown-linux-gnu

kernel:
  name: s390x
  arch: s390
  triplet: s390x-linux-gnu
  image: arch/s390/boot/bzImage
  config: s390x.config
  arguments: console=ttysclp0

qemu:
  program: qemu-system-s390x
  package: qemu-system-misc
  machine: s390-ccw-virtio
  cpu: qemu
  transport: ccw
  max_cpus: 8
  max_memory: 64G
