extends: ppc64
description: 64-bit big-endian PowerPC (970MP, the G5)
aliases: [g5]
order: 60

kernel:
  # QEMU 7.2 never wakes a 970 whose timer fires just as it halts, so it polls when idle.
  fast_clock_arguments: powersave=off

qemu:
  cpu: 970mp
