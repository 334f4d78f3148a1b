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
	(cd source && bash "$(dirname "$0")/kernel/mend.sh")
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
