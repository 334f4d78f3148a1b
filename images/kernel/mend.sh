#!/bin/bash
# Mends the packaged kernel source in the current directory.
set -euo pipefail

# add_after FILE ADDRESS: puts standard input after the line that sed finds there.
add_after() {
	sed -i "$2 r /dev/stdin" "$1"
}

# Later releases of 6.12 give FMODE_NONOTIFY the bit of SPARC's O_TMPFILE, which does not compile
# there. Its neighbour never shares a word with open flags, so the two trade places.
sed -i -E '/^#define FMODE_NONOTIFY\s/s/<< 25/<< 26/; /^#define FMODE_NONOTIFY_PERM\s/s/<< 26/<< 25/' \
	include/linux/fs.h

# Processors before POWER9 run its forms of `mffs` as the plain one, and glibc's sin() and others rely
# on that. QEMU 7.2 calls them illegal.
add_after arch/powerpc/kernel/traps.c '/^\t\/\* Emulate the mfspr rD, DSCR\. \*\/$/' <<'END'
	if ((instword & 0xfc0007ff) == 0xfc00048e && !cpu_has_feature(CPU_FTR_ARCH_300)) {
		flush_fp_to_thread(current);
		current->thread.TS_FPR(instword >> 21 & 31) = current->thread.fp_state.fpscr;
		return 0;
	}
END

# QEMU 7.2 gives a 32-bit program's `cas` all 64 bits of its address. Clear the upper half and try
# again; a register of the window loses it on its way through the stack.
add_after arch/sparc/mm/fault_64.c '/^\taddress = current_thread_info()->fault_address;$/' <<'END'
	if (address >> 32 && test_thread_flag(TIF_32BIT) && user_mode(regs)) {
		void __flushw_user(void);
		unsigned int word = get_user_insn(regs->tpc), base = word >> 14 & 31;

		if ((word & 0xc1e80000) == 0xc1e00000) {
			if (base < 16)
				regs->u_regs[base] &= 0xffffffff;
			__flushw_user();
			goto exit_exception;
		}
	}
END

# QEMU changes the register of pending interrupts from two threads, with no lock. If the timer fires
# just as the guest writes to it, one of the two changes is lost, and with it all further interrupts
# of the timer or of the device. So each handler looks for the other's lost interrupt.
recover_timer='{
		long now, due;

		asm volatile("rd %%tick, %0; rd %%tick_cmpr, %1" : "=r"(now), "=r"(due));
		if (due > 0 && (now & LONG_MAX) >= due)
			set_softint(1);
	}'
add_after arch/sparc/kernel/irq_64.c '/^\tclear_softint(1 << pil);$/' <<<"$recover_timer"
add_after arch/sparc/kernel/pcr.c '/^\tclear_softint(1 << PIL_DEFERRED_PCR_WORK);$/' <<<"$recover_timer"
add_after arch/sparc/kernel/time_64.c '/^\tclear_softint(tick_mask);$/' <<'END'
	if (trap_block[cpu].irq_worklist_pa)
		set_softint(1 << PIL_DEVICE_IRQ);
END
