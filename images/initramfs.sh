#!/bin/bash
# Builds the agent and packs it with BusyBox, in the current directory, which must be empty.
#
# usage: initramfs.sh OUT HARNESS BUSYBOX TRIPLET
#
# HARNESS holds the agent/ and wire/ sources, and BUSYBOX is what busybox.sh made.
set -euo pipefail

out=$1 harness=$2 busybox=$3 triplet=$4

mkdir root
cd root
mkdir -p dev proc mnt scratch store store-ro trees \
	room/{bin,case,etc,home/user,lib,proc,program,root,sys,tmp,usr/bin,var/tmp} \
	room/dev/{mqueue,pts,shm}

echo "step: compiling"
"$triplet-gcc" -std=gnu11 -O2 -static -s -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 \
	-ffunction-sections -Wl,--gc-sections -I"$harness" -o init "$harness"/{agent,wire}/*.c

# Names of system calls, for programs of either word size.
for bits in 32 64; do
	"$triplet-gcc" -E -dM -include "asm/unistd_$bits.h" -x c /dev/null |
		sed -nE 's/^#define __NR_(\w+) ([0-9]+)$/\2 \1/p' | sort -n >"syscalls$bits"
done

cp "$busybox/busybox" room/bin/busybox
while read -r applet; do
	ln -s busybox "room/bin/$applet"
done <"$busybox/applets"
ln -s ../../bin/busybox room/usr/bin/env
ln -s pts/ptmx room/dev/ptmx
ln -s /proc/self/fd room/dev/fd
ln -s fd/0 room/dev/stdin
ln -s fd/1 room/dev/stdout
ln -s fd/2 room/dev/stderr
ln -s /proc/mounts room/etc/mtab
printf '127.0.0.1 localhost\n::1 localhost ip6-localhost\n127.0.1.1 archrig\n' >room/etc/hosts
printf 'passwd: files\ngroup: files\nhosts: files\n' >room/etc/nsswitch.conf
echo 'multi on' >room/etc/host.conf
echo archrig >room/etc/hostname

# Left uncompressed: an emulated processor unpacks more slowly than it copies.
chmod -R u=rwX,go=rX .
find . -exec touch --no-dereference --date=@0 {} +
find . -mindepth 1 | LC_ALL=C sort | cpio --quiet --create --format=newc --owner=0:0 --reproducible \
	>"$out/initramfs"
cp "$busybox/busybox.symbols" "$out/busybox"
