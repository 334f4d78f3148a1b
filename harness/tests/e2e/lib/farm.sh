# shellcheck shell=bash
# Libvirt hosts for tests and benchmarks: real daemons with state of their own. Each is a PID
# namespace, so that one signal ends all of it, as a power cut would.

declare -A HOST_HOME HOST_PID HOST_URI

# Prints the URI. `ssh` reads only the configuration made here.
prepare_ssh() {
	local home=$1 keys=$SCRATCH/ssh-$2 port user=farmer
	((EUID == 0)) || user=$(id -un)
	until port=$((20000 + RANDOM % 10000)) && [[ -z $(ss -Htan "sport = :$port") ]]; do :; done
	mkdir "$keys"
	ssh-keygen -qt ed25519 -N '' -f "$home/host_key"
	ssh-keygen -qt ed25519 -N '' -f "$keys/key"
	cp "$keys/key.pub" "$home/authorized_keys"
	echo "[127.0.0.1]:$port $(<"$home/host_key.pub")" >"$keys/known_hosts"
	printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $home/host_key" 'PidFile none' \
		"AuthorizedKeysFile $home/authorized_keys" 'StrictModes no' 'UsePAM no' \
		"SetEnv HOME=$home XDG_RUNTIME_DIR=$home/run" >"$home/sshd_config"
	printf '%s\n' "IdentityFile $keys/key" 'IdentityAgent none' 'BatchMode yes' \
		"UserKnownHostsFile $keys/known_hosts" >"$keys/config"
	printf '#!/bin/sh\nexec ssh -F %s "$@"\n' "$keys/config" >"$keys/ssh"
	chmod +x "$keys/ssh"
	echo "qemu+ssh://$user@127.0.0.1:$port/session?command=$keys/ssh"
}

can_start_hosts() {
	NAMESPACES=(--pid --fork --kill-child --mount --mount-proc)
	((EUID == 0)) || NAMESPACES+=(--map-current-user --keep-caps)
	unshare "${NAMESPACES[@]}" true
}

# start_host NAME session|system|ssh EMULATOR...: sets ${HOST_URI[NAME]}. An emulator is the end of
# a program's name, such as ppc64. Call can_start_hosts first.
start_host() {
	local name=$1 kind=$2 home network=() deadline=$((SECONDS + 120))
	home=$(mktemp -d /tmp/farm.XXXX) # short, for the paths of sockets
	HOST_HOME[$name]=$home
	HOST_URI[$name]="qemu+unix:///$kind?socket=$home/run/libvirt/libvirt-sock"
	if [[ $kind == ssh ]]; then
		HOST_URI[$name]=$(prepare_ssh "$home" "$name")
	else
		network=(--net)
	fi
	unshare "${NAMESPACES[@]}" "${network[@]}" "$ROOT/harness/tests/e2e/lib/farm-host.sh" \
		"$home" "$kind" "${*:3}" "$(realpath "$IMAGES")" "$SCRATCH" >"$home/log" 2>&1 </dev/null &
	HOST_PID[$name]=$!
	disown
	until [[ -S $home/run/libvirt/libvirt-sock ]] && on_host "$name" uri >/dev/null 2>&1; do
		if ((SECONDS > deadline)) || ! kill -0 "${HOST_PID[$name]}"; then
			cat "$home/log" >&2
			return 1
		fi
		sleep 0.1
	done
}

# on_host NAME ARGUMENT...: virsh, once the daemon is up.
on_host() {
	[[ ${HOST_URI[$1]} != qemu+ssh* ]] || grep -q 'Server listening' "${HOST_HOME[$1]}/log" || return
	virsh -q -c "${HOST_URI[$1]}" "${@:2}"
}

# host_processes NAME PATTERN: the ids of its processes that have such a name.
host_processes() {
	pgrep --ns "$(pgrep -P "${HOST_PID[$1]}")" --nslist pid "$2"
}

kill_host() {
	local first
	first=$(pgrep -P "${HOST_PID[$1]}") || return 0
	kill -KILL "$first"
	while kill -0 "${HOST_PID[$1]}" 2>/dev/null; do
		sleep 0.05
	done
}

stop_hosts() {
	local name
	for name in "${!HOST_HOME[@]}"; do
		kill_host "$name"
		rm -rf "${HOST_HOME[$name]}"
	done
}
