#!/bin/bash
# Builds one guest kernel in the current directory, which must be empty.
#
# usage: kernel.sh OUT SOURCE ARCH TRIPLET IMAGE FRAGMENT...
#
# SOURCE is a tar archive or a source tree, which is left as it is. IMAGE is the
# file that QEMU boots, relative to the build tree. OUT receives it as `kernel`,
# with `vmlinux` for symbols and the final `config`.
set -euo pipefail

out=$1 source=$2 arch=$3 triplet=$4 image=$5
shift 5

if [[ ! -d $source ]]; then
	echo "step: unpacking $(basename "$source")"
	mkdir source
	# Two thirds of the archive is code that no guest builds.
	tar -xf "$source" -I 'xz -T0' -C source --strip-components=1 \
		--exclude='*/drivers/gpu/drm/*.[ch]' --exclude='*/drivers/net/*/*.[ch]' \
		--exclude='*/drivers/media/*.[ch]' --exclude='*/drivers/staging/*.[ch]' \
		--exclude='*/Documentation/*/*' --exclude='*/tools/perf' \
		--exclude='*/tools/testing' --exclude='*/arch/arm*/boot'
	source=$PWD/source
	# Later releases of 6.12 give FMODE_NONOTIFY the bit of SPARC's O_TMPFILE, which does not
	# compile there. Its neighbour never shares a word with open flags, so the two trade places.
	sed -i -E '/^#define FMODE_NONOTIFY\s/s/<< 25/<< 26/; /^#define FMODE_NONOTIFY_PERM\s/s/<< 26/<< 25/' \
		source/include/linux/fs.h
	# QEMU 7.2 gives a 32-bit program's `cas` all 64 bits of its address. Clear the upper half and
	# try again; a register of the window loses it on its way through the stack.
	sed -i '/^\taddress = current_thread_info()->fault_address;$/r /dev/stdin' \
		source/arch/sparc/mm/fault_64.c <<-'END'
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
fi

# The builder's name, machine and date stay out of the image.
export KBUILD_BUILD_USER=archrig KBUILD_BUILD_HOST=archrig KBUILD_BUILD_TIMESTAMP=1970-01-01
kmake() {
	make -C "$source" O="$PWD/tree" ARCH="$arch" CROSS_COMPILE="$triplet-" "$@"
}

echo "step: configuring"
cat "$@" >wanted.config
kmake KCONFIG_ALLCONFIG="$PWD/wanted.config" allnoconfig

# Kconfig drops an option without a word when its dependencies are not met. One that this version
# of Linux does not have at all is no fault.
# shellcheck disable=SC2013 # the names are single words
for option in $(grep '^CONFIG_' wanted.config | grep -Fxv -f tree/.config | sed 's/^CONFIG_//; s/=.*//'); do
	if grep -rqE --include='Kconfig*' "^(menu)?config $option\$" "$source"; then
		echo "the kernel's configuration lacks CONFIG_$option" >&2
		exit 1
	fi
done

echo "step: compiling"
kmake -j"$(nproc)" "$(basename "$image")"

cp tree/vmlinux "$out/vmlinux"
cp tree/.config "$out/config"
if [[ $image == vmlinux ]]; then
	"$triplet-strip" -o "$out/kernel" tree/vmlinux
else
	cp "tree/$image" "$out/kernel"
fi
