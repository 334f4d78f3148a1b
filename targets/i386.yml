description: 32-bit x86, on a 32-bit kernel
aliases: [i486, i586, i686, ia32, x86_32, i386-linux-gnu, i686-linux-gnu]
groups: x86
default: true
order: 40

facts:
  elf_machine: 3 # EM_386
  word_size: 32
  byte_order: little
  char: signed
  page_size: 4096
  strict_alignment: false

toolchain:
  triplet: i686-linux-gnu
  packages: [gcc-i686-linux-gnu, libc6-dev-i386-cross]
  libraries: /usr/i686-linux-gnu/lib
  guest_libraries: /lib/i386-linux-gnu
  loader: /lib/ld-linux.so.2
  cpu_family: x86
  rust_target: i686-unknown-linux-gnu

kernel:
  name: i386
  arch: i386
  triplet: i686-linux-gnu
  config: i386.config
  arguments: console=ttyS0 tsc=reliable no_timer_check
  # These save 0.4 s of the boot, but further CPUs need the interrupts and timers that they skip.
  single_cpu_arguments: acpi=noirq noapictimer

qemu:
  program: qemu-system-i386
  package: qemu-system-x86
  machine: pc
  # Emulated, `rep movsb` copies a byte at a time, and SMAP slows every system call.
  cpu: max,-erms,-smap
  max_cpus: 8
  max_memory: 3G
