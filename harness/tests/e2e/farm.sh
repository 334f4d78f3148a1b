# shellcheck shell=bash
# Runs on libvirt hosts, each with a real daemon that the test starts.

# shellcheck source=lib/farm.sh
source "$ROOT/harness/tests/e2e/lib/farm.sh"

clean_up() {
	stop_hosts
}

# host NAME KIND EMULATOR...
host() {
	can_start_hosts || skip 'this user cannot make namespaces'
	start_host "$@"
}

# farm NAME...: a farm.yml with one slot on each.
farm() {
	local name
	echo 'hosts:' >farm.yml
	for name; do
		echo "  - {name: $name, uri: '${HOST_URI[$name]}', slots: 1}" >>farm.yml
	done
}

# sleepers COUNT SECONDS: cases that say where they have got to.
sleepers() {
	local i
	echo 'cases:' >archrig.yml
	for ((i = 1; i <= $1; i++)); do
		echo "  nap$i: {command: 'echo begun; for i in \$(seq $2); do sleep 1; done'}" >>archrig.yml
	done
}

start_run() {
	RESULTS=$(mktemp -d "$SCRATCH/results.XXXXXX")
	archrig-checked run --results "$RESULTS" "$@" >run.out 2>run.err &
	RUN=$!
}

has_finished_on() {
	grep -q "\"host\":\"$1\"" "$RESULTS/attempts.jsonl"
}

# has_only HOST DOMAIN: which is not running; the name may be empty.
has_only() {
	[[ $(on_host "$1" list --all --name | xargs) == "$2" ]] && ! host_processes "$1" qemu-system
}

findings() {
	jq -c '.results[] | [.case, .target, .verdict, .signal, .tests, .diagnosis.kind, .diagnosis.culprit]' \
		"$RESULTS/results.json" | sort
}

test_same_findings_as_directly() {
	local cases=(-t ppc64 -j2 "$PROGRAMS/kernel" "$PROGRAMS/crashes" project) direct
	mkdir project
	echo 'int main(void) { for (volatile int i = 0;;) i = 1; }' >project/spin.c
	printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(p C)' 'enable_testing()' \
		'add_executable(spin spin.c)' 'add_test(NAME imported_spin COMMAND spin)' \
		'set_tests_properties(imported_spin PROPERTIES TIMEOUT 1)' >project/CMakeLists.txt
	host far ssh ppc64
	run_cases 1 "${cases[@]}"
	direct=$(findings)
	run_cases 1 --connect "${HOST_URI[far]}" "${cases[@]}"
	diff <(echo "$direct") <(findings)
	expect_results ".host == \"${HOST_URI[far]}\" and .attempt == 1"
	expect_results wedge '.diagnosis.threads[0] | calls(["lkdtm_LOOP", "vfs_write"])'
	expect_results panic '.diagnosis.culprit == "lkdtm_PANIC"'
	expect_results imported_spin '.diagnosis.culprit == "main"'
}

test_doctor_boots_every_default_target() {
	host near session ppc ppc64 sparc64 i386 x86_64
	expect_status 0 archrig-checked doctor --connect "${HOST_URI[near]}"
	expect_equal "$(grep -c '^ok .*: a guest boots' "$OUT")" 5
	has_only near ''
}

# The rate of another host's time-stamp counter is unknown, and a busy guest misjudges it.
test_x86_guests_keep_time_by_the_hpet() {
	host near session i386
	echo 'cases: {clock: {command: cat /sys/devices/system/clocksource/*/current_clocksource}}' >archrig.yml
	run_cases 0 -t i386 --connect "${HOST_URI[near]}"
	expect_equal "$(<"$RESULTS/i386/clock/stdout")" hpet
}

test_the_system_daemon() {
	((EUID == 0)) || skip 'only root can start one'
	host near system ppc
	sleepers 1 1
	RESULTS=$SCRATCH/results
	# The plain URI, with this host's sockets in the usual place.
	# shellcheck disable=SC2016 # for the inner shell
	expect_status 0 unshare --mount sh -ec 'mount -t tmpfs none /run; mkdir /run/libvirt
		mount --bind "$0/run/libvirt" /run/libvirt; exec "$@"' "${HOST_HOME[near]}" \
		archrig run -t ppc32 --connect qemu:///system --results "$RESULTS"
	expect_results '.host == "qemu:///system"'
}

test_a_host_dies_halfway() {
	host near session ppc
	host far ssh ppc
	farm near far
	sleepers 8 2
	start_run -t ppc32 --farm farm.yml --retries 0
	await has_finished_on far
	kill_host far
	expect_status 0 wait "$RUN"
	expect_equal "$(jq -c '[.results[].case] | [length, (unique | length)]' "$RESULTS/results.json")" '[8,8]'
	expect_results '.verdict == "pass" and .flaky == null'
	expect_equal "$(jq -c '[.results[].host] | unique' "$RESULTS/results.json")" '["far","near"]'
	expect_equal "$(grep -c '^pass' run.out)" 8
	expect_equal "$(grep -c 'going on without far' run.err)" 1

	sleepers 3 600
	start_run -t ppc32 --farm farm.yml --timeout 900
	await grep -q begun "$RESULTS/ppc32/nap1/stdout"
	kill_host near
	expect_status 3 wait "$RUN"
	expect_results '.verdict == "error" and .reason == "no host is left that can run ppc32"'
	expect_equal "$(jq -c '[.complete, (.results | length)]' "$RESULTS/results.json")" '[true,3]'
}

test_a_host_stalls() {
	local daemon
	host near session ppc
	farm near
	sleepers 1 3
	daemon=$(host_processes near libvirtd)

	# For longer than an agent may be silent, but not for good.
	start_run -t ppc32 --farm farm.yml --retries 0
	await grep -q begun "$RESULTS/ppc32/nap1/stdout"
	kill -STOP "$daemon"
	sleep 6
	kill -CONT "$daemon"
	expect_status 0 wait "$RUN"

	# For good. The local host is busy until this one has taken the other job.
	sleepers 2 3
	echo '  - {uri: local, slots: 1}' >>farm.yml
	sed -i '/nap1/s/seq 3/seq 8/' archrig.yml
	start_run -t ppc32 --farm farm.yml --retries 0
	await host_processes near qemu-system
	kill -STOP "$daemon"
	expect_status 0 wait "$RUN"
	expect_results '.host == "local"'
	expect_equal "$(grep -c 'going on without near' run.err)" 1
}

test_nothing_outlives_the_client_and_nothing_else_is_touched() {
	local volume stamps
	host far ssh ppc
	echo "<domain type='qemu'><name>archrig-1</name><memory>65536</memory>
		<os><type arch='ppc' machine='ppce500'>hvm</type></os></domain>" >theirs.xml
	on_host far define theirs.xml
	on_host far dumpxml archrig-1 >before.xml
	sleepers 2 600
	RESULTS=killed
	archrig run -t ppc32 -j2 --timeout 900 --connect "${HOST_URI[far]}" --results killed &
	RUN=$!
	await grep -q begun killed/ppc32/nap1/stdout
	await grep -q begun killed/ppc32/nap2/stdout
	expect_in <(on_host far dumpxml archrig-2) 'archrig:guest'
	expect_equal "$(on_host far list --transient --name | sort | xargs)" 'archrig-2 archrig-3'
	kill -KILL "$RUN"
	await has_only far archrig-1
	diff before.xml <(on_host far dumpxml archrig-1)

	# Images go up once, unless one is incomplete.
	sleepers 1 0
	mapfile -t volume < <(on_host far vol-list archrig-images | awk 'NF { print $2 }')
	expect_equal "${#volume[@]}" 2
	stamps=$(stat -c %y "${volume[0]}" && md5sum "${volume[@]}")
	truncate -s 1M "${volume[1]}"
	run_cases 0 -t ppc32 --connect "${HOST_URI[far]}"
	expect_equal "$(stat -c %y "${volume[0]}" && md5sum "${volume[@]}")" "$stamps"

	on_host far vol-create-as archrig-images theirs 1M
	expect_status 0 archrig-checked images prune --connect "${HOST_URI[far]}"
	expect_equal "$(on_host far vol-list archrig-images | awk 'NF { print $1 }')" theirs
	on_host far vol-delete theirs archrig-images
	expect_status 0 archrig-checked images prune --connect "${HOST_URI[far]}"
	expect_equal "$(on_host far pool-list --all)" ''

	on_host far pool-define-as archrig-images dir --target "${HOST_HOME[far]}/theirs"
	on_host far pool-dumpxml archrig-images >before.xml
	run_cases 3 -t ppc32 --connect "${HOST_URI[far]}"
	expect_results '.reason | contains("cannot make the storage pool")'
	expect_status 0 archrig-checked images prune --connect "${HOST_URI[far]}"
	diff before.xml <(on_host far pool-dumpxml archrig-images)
	run_cases 0 -t ppc32 --connect "${HOST_URI[far]}" --connect local
}

test_jobs_go_where_they_can_run() {
	host near session ppc
	HOST_URI[absent]="qemu+unix:///session?socket=$SCRATCH/absent"
	farm near absent
	echo '  - {uri: local, targets: ppc64, slots: 1}' >>farm.yml
	printf '%s\n' cases: '  short: {command: exit 0}' '  long: {command: sleep 3}' >archrig.yml
	RESULTS=results/latest
	expect_status 0 archrig-checked run -t ppc32,ppc64 --farm farm.yml
	expect_results '.host == {ppc32: "near", ppc64: "local"}[.target]'
	expect_equal "$(grep -c 'near cannot run ppc64: .*qemu-system-ppc64' "$ERR")" 1
	expect_equal "$(grep -c 'going on without absent' "$ERR")" 1
	expect_equal "$(awk '$2 == "ppc32" { print $3 }' "$OUT" | xargs)" 'short long'
	expect_status 3 archrig-checked run -t ppc32,sparcv9 --farm farm.yml
	expect_equal "$(awk '$2 == "ppc32" { print $3 }' "$OUT" | xargs)" 'long short'
	expect_results '(.verdict == "error") == (.target == "sparcv9")'
	expect_status 1 archrig-checked doctor -t ppc64 --farm farm.yml
	expect_in "$OUT" '^MISSING +ppc64 on near'
	expect_in "$OUT" '^MISSING +absent: cannot connect'
}

test_a_missing_storage_driver_is_named() {
	ONLY_DRIVER=qemu host bare session ppc
	expect_status 1 archrig-checked doctor -t ppc32 --connect "${HOST_URI[bare]}"
	expect_in "$OUT" '^MISSING +ppc32 on .*no storage driver.*libvirt-daemon-driver-storage'
}

test_bad_farms() {
	sleepers 1 0
	expect_refusal 'no URI of libvirt' run --connect builder
	expect_refusal 'given twice' run --connect local --connect local
	printf 'hosts:\n  - {uri: local, slot: 2}\n' >farm.yml
	expect_refusal "farm.yml:2: unknown key 'slot'" run --farm farm.yml
	printf 'hosts:\n  - {slots: 2}\n' >farm.yml
	expect_refusal "needs a 'uri'" run --farm farm.yml
	: >farm.yml
	expect_refusal "lists no 'hosts'" run --farm farm.yml
	expect_refusal "only 'prune'" images build --connect local
	expect_status 125 archrig-checked exec --connect local /bin/true
	expect_in "$ERR" 'local guests'
}

test_libvirt_is_optional() {
	expect_not_in <(ldd "$ROOT/build/archrig") libvirt
	mkdir -p plain/build
	cp "$ROOT/build/archrig" plain/build
	ln -s "$ROOT"/{images,targets,harness,cases} plain
	mkdir suite && cd suite && sleepers 1 0
	expect_status 0 ../plain/build/archrig run -t ppc32
	expect_status 2 ../plain/build/archrig run --connect "qemu+unix:///session?socket=$SCRATCH/absent"
	expect_in "$ERR" 'built without libvirt'
}

# A job's last message must get through though nothing follows it, while other guests talk.
test_no_message_is_held_back() {
	host near session ppc
	printf '%s\n' cases: '  '{a,b,c}': {command: echo}' >archrig.yml
	RESULTS=$SCRATCH/results
	expect_status 0 archrig run -t ppc32 -j3 --repeat 400 --connect "${HOST_URI[near]}" --results "$RESULTS"
	expect_results '.attempts == 400'
}
