#!/bin/bash
# Builds a static BusyBox in the current directory, which must be empty.
#
# usage: busybox.sh OUT SOURCE TRIPLET
set -euo pipefail

out=$1 source=$2 triplet=$3

export KCONFIG_NOTIMESTAMP=1
bmake() {
	make -C "$source" O="$PWD" CROSS_COMPILE="$triplet-" "$@"
}

echo "step: configuring"
bmake defconfig

# A guest needs the tools of shell scripts, not those that administer a machine.
# Leaving them out halves both the build and the image.
keep='GETOPT|FEATURE_GETOPT_LONG|HEXDUMP|XXD|FLOCK|SETSID|TASKSET|RENICE|IONICE|CHRT|DMESG|MOUNT'
keep+='|FEATURE_MOUNT_FLAGS|UMOUNT|MOUNTPOINT|UNSHARE|IPCS|IPCRM|REV|MORE|LESS|STRINGS|TIME|DC'
keep+='|HOSTNAME|NC|NC_SERVER|NC_EXTRA|NETSTAT|FEATURE_IPV6|TTYSIZE|CLEAR|RESET|FALLOCATE'
(cd "$source" && grep -rhoP '^(//config:)?config \K\w+' console-tools e2fsprogs init loginutils \
	mailutils miscutils modutils networking printutils runit sysklogd util-linux) |
	grep -Evx "$keep" |
	cat - <(printf '%s\n' DPKG DPKG_DEB RPM RPM2CPIO LZOP START_STOP_DAEMON POWERTOP NMETER HUSH \
		SHELL_HUSH FEATURE_UTMP FEATURE_SUID SHA1_HWACCEL SHA256_HWACCEL) >unwanted
awk -F'[=]' 'NR == FNR { unwanted["CONFIG_" $0]; next }
	$1 in unwanted && $2 == "y" { print "# " $1 " is not set"; next }
	/^# CONFIG_STATIC is/ { print "CONFIG_STATIC=y"; next }
	{ print }' unwanted .config >trimmed
mv trimmed .config
bmake oldconfig < <(yes '')

echo "step: compiling"
bmake -j"$(nproc)" EXTRA_CFLAGS=-fasynchronous-unwind-tables busybox busybox.links

cp busybox "$out/busybox"
cp busybox_unstripped "$out/busybox.symbols"
sed 's|.*/||' busybox.links >"$out/applets"
