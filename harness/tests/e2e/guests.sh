# shellcheck shell=bash
# Warm guests, their rooms, and their end.

boot_id_of() {
	cat "$RESULTS/ppc32/$1/stdout"
}

write_boot_id_suite() {
	printf 'cases:\n  id: {command: cat /proc/sys/kernel/random/boot_id}\n' >archrig.yml
}

test_nothing_reaches_the_next_job() {
	local target what index=0
	for target in $DEFAULT_TARGETS; do
		cross_cc "$target" -I"$ROOT/cases/include" -o "room-$target" "$PROGRAMS/room.c"
		for what in nothing /tmp/a /var/tmp/a /dev/shm/a /home/user/a ./a process port port6 segment queue nothing; do
			echo "  job$((++index)): {program: room-$target, args: $what}"
		done
	done | cat <(printf 'defaults: {env: [HOST_TIME]}\ncases:\n') - >archrig.yml
	HOST_TIME=$(date +%s) run_cases 0 -j1
	expect_results '.verdict == "pass" and .tests.passed == 15 and .attempt == 1'
	expect_equal "$(archrig guests | grep -c idle)" 5
}

test_reuse() {
	write_boot_id_suite
	run_cases 0 -t ppc32
	local first
	first=$(boot_id_of id)
	run_cases 0 -t ppc32
	expect_equal "$(boot_id_of id)" "$first"

	# Not for another project, nor another machine, nor after a root job.
	mkdir other
	(cd other && write_boot_id_suite)
	run_cases 0 -t ppc32 other
	[[ $(boot_id_of id) != "$first" ]]
	rm -r other
	run_cases 0 -t ppc32 --memory 300
	[[ $(boot_id_of id) != "$first" ]]
	echo 'defaults: {user: root}' >>archrig.yml
	run_cases 0 -t ppc32
	expect_equal "$(boot_id_of id)" "$first"
	run_cases 0 -t ppc32
	[[ $(boot_id_of id) != "$first" ]]
}

cpu_ticks() {
	awk '{ print $14 + $15 }' "/proc/$1/stat"
}

uses_no_cpu() {
	local before
	before=$(cpu_ticks "$1")
	sleep 1
	[[ $(cpu_ticks "$1") == "$before" ]]
}

# Even sparcv9, whose processor cannot halt.
test_idle_guest_is_paused_then_stopped() {
	write_boot_id_suite
	run_cases 0 -t sparcv9
	await uses_no_cpu "$(archrig guests | awk '$1 == "sparcv9" { print $2 }')"
	run_cases 0 -t sparcv9
	archrig guests stop
	nothing_is_left
}

test_linger_time() {
	write_boot_id_suite
	ARCHRIG_LINGER=5 run_cases 0 -t ppc32
	[[ -n $(guest_processes) ]]
	await nothing_is_left
}

test_failed_boots_show_the_console() {
	write_boot_id_suite
	printf 'extends: ppc32\nkernel:\n  arguments: console=ttyS0 rdinit=/missing\n' >panics.yml
	run_cases 3 -t panics.yml --timeout 600
	expect_results '.verdict == "error" and (.reason | test("did not boot.*Kernel panic"))'
	run_cases 3 -t ppc32 --cpu no-such-model
	expect_results '.verdict == "error" and (.reason | test("QEMU ended") and test("no-such-model"))'
	await nothing_is_left
}

test_store_stays_bounded() {
	local index
	for index in {1..8}; do
		head -c 20M /dev/urandom >"data$index"
		echo "  job$index: {files: data$index, command: test \$(wc -c <data$index) = 20971520}"
	done | cat <(echo cases:) - >archrig.yml
	run_cases 0 -j1 -t ppc32 --memory 128M
	expect_results '.verdict == "pass" and .attempt == 1'
}

# A stand-in for the slow scripts shows what the cache does around them.
test_image_cache() {
	mkdir -p copy/build "$SCRATCH/own-cache"
	cp -r "$ROOT"/{images,targets} copy
	cp "$ROOT/build/archrig" copy/build
	ln -s "$ROOT/harness" copy/harness
	export ARCHRIG_CACHE=$SCRATCH/own-cache REAL_KERNEL
	mkdir "$ARCHRIG_CACHE/images"
	cp -r "$IMAGES"/busybox-powerpc-linux-gnu-*[0-9a-f] "$ARCHRIG_CACHE/images"
	REAL_KERNEL=$(ARCHRIG_CACHE=$SCRATCH/cache archrig images -t ppc32 | awk '{ print $3 }')
	printf 'echo begun >>%q\nuntil [[ -e %q ]]; do sleep 0.1; done\ncp "$REAL_KERNEL"/{kernel,vmlinux} "$1"\n' \
		"$PWD/builds" "$PWD/go-on" >copy/images/kernel.sh

	copy/build/archrig images build -t ppc32 &
	await test -e builds
	kill -TERM $!
	expect_status 143 wait $!
	expect_status 0 copy/build/archrig images -t ppc32
	expect_in "$OUT" 'not built'

	local builders=()
	for _ in 1 2 3; do
		copy/build/archrig images build -t ppc32 2>>said &
		builders+=($!)
	done
	await grep -q 'waiting for another build' said
	touch go-on
	for builder in "${builders[@]}"; do
		wait "$builder"
	done
	expect_equal "$(wc -l <builds)" 2
	expect_equal "$(find "$ARCHRIG_CACHE/images" -maxdepth 1 -type d -name 'kernel-*' | wc -l)" 1

	truncate -s 1M "$ARCHRIG_CACHE"/images/kernel-*/kernel
	printf x | dd of="$(echo "$ARCHRIG_CACHE"/images/initramfs-*/initramfs)" bs=1 seek=99999 conv=notrunc status=none
	expect_status 0 copy/build/archrig exec -t ppc32 echo mended
	expect_in "$OUT" mended
	expect_equal "$(grep -c 'is damaged' "$ERR")" 2
}
