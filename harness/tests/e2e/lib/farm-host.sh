#!/bin/bash
# The first process of a farm host, in namespaces of its own. farm.sh starts it.
#
# usage: [ONLY_DRIVER=NAME] farm-host.sh DIRECTORY session|system|ssh EMULATORS [HIDDEN...]
set -euo pipefail

home=$1 kind=$2 emulators=" $3 "
shift 3
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
cd "$home"

# It has none of the client's files, and only some emulators, which also makes it start sooner.
for hidden; do
	mount -t tmpfs none "$hidden"
done
for emulator in /usr/bin/qemu-system-*; do
	[[ -L $emulator || $emulators == *" ${emulator##*-system-} "* ]] || mount --bind /dev/null "$emulator"
done
if [[ ${ONLY_DRIVER-} ]]; then
	driver=$(echo /usr/lib/*/libvirt/connection-driver/libvirt_driver_"$ONLY_DRIVER".so)
	install -D -t drivers "$driver"
	mount --bind drivers "$(dirname "$driver")"
fi

as_user=(setpriv --inh-caps=-all --ambient-caps=-all)
if ((EUID == 0)); then
	printf '%s\n' 'root:x:0:0::/root:/bin/sh' "farmer:*:61000:61000::$home:/bin/sh" \
		'libvirt-qemu:*:61001:61001::/:/bin/false' >passwd
	printf '%s\n' root:x:0: farmer:x:61000: libvirt-qemu:x:61001: kvm:x:61002: >group
	mount --bind passwd /etc/passwd
	mount --bind group /etc/group
	as_user=(setpriv --reuid=61000 --regid=61000 --clear-groups)
fi

# Nothing here may touch the machine's own libvirt, control groups or message bus.
mount -t tmpfs none /run
mkdir -m 1777 /run/lock
if [[ $kind == system ]]; then
	for directory in /var/lib /var/log /var/cache /etc/libvirt /sys/fs/cgroup; do
		mount -t tmpfs -o mode=755 none "$directory"
	done
	printf '%s\n' 'stdio_handler = "file"' 'cgroup_controllers = []' 'namespaces = []' \
		'remember_owner = 0' >/etc/libvirt/qemu.conf
	printf '%s\n' "unix_sock_dir = \"/run/libvirt\"" 'auth_unix_rw = "none"' >/etc/libvirt/libvirtd.conf
	mkdir -p run/libvirt /run/libvirt
	mount --bind run/libvirt /run/libvirt
	env -i PATH="$PATH" libvirtd &
else
	mkdir -p run .config/libvirt
	printf '%s\n' 'stdio_handler = "file"' 'max_core = 0' >.config/libvirt/qemu.conf
	((EUID != 0)) || chown -R 61000:61000 .
	as_user+=(env -i PATH="$PATH" HOME="$home" XDG_RUNTIME_DIR="$home/run")
	"${as_user[@]}" libvirtd &
	[[ $kind != ssh ]] || "${as_user[@]}" /usr/sbin/sshd -D -e -f "$home/sshd_config" &
fi
sleep infinity &
wait
