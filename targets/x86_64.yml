description: 64-bit x86
aliases: [amd64, x64, x86-64, x86_64-linux-gnu]
groups: x86
default: true
order: 50

facts:
  elf_machine: 62 # EM_X86_64
  word_size: 64
  byte_order: little
  char: signed
  page_size: 4096
  strict_alignment: false

toolchain:
  triplet: x86_64-linux-gnu
  packages: [gcc, libc6-dev]
  libraries: [/usr/lib/x86_64-linux-gnu, /usr/x86_64-linux-gnu/lib]
  guest_libraries: /lib/x86_64-linux-gnu
  loader: /lib64/ld-linux-x86-64.so.2
  cpu_family: x86_64
  rust_target: x86_64-unknown-linux-gnu

kernel:
  name: x86_64
  arch: x86_64
  triplet: x86_64-linux-gnu
  config: x86_64.config
  compat_machine: 3 # EM_386
  arguments: console=ttyS0 tsc=reliable no_timer_check
  # These save 0.4 s of the boot, but further CPUs need the interrupts and timers that they skip.
  single_cpu_arguments: acpi=noirq noapictimer

qemu:
  program: qemu-system-x86_64
  package: qemu-system-x86
  machine: pc
  # Emulated, `rep movsb` copies a byte at a time, and SMAP slows every system call.
  cpu: max,-erms,-smap
  max_cpus: 8
  max_memory: 64G
