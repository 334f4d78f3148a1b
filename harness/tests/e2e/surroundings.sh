# shellcheck shell=bash
# Full disks, damaged caches, upgrades, and odd places to run.

write_passing_case() {
	echo 'int main(void) { return 0; }' >"$1"
}

# fill DIRECTORY: to the last byte.
fill() {
	! cat /dev/zero >"$1/filling" 2>/dev/null
}

test_full_disks() {
	local namespaces=(--mount)
	((EUID == 0)) || namespaces+=(--map-root-user)
	unshare "${namespaces[@]}" true || skip "no mount namespace can be made"
	unshare "${namespaces[@]}" "$ROOT/harness/tests/e2e/lib/run.sh" surroundings/full_disks_inside
}

# Not listed as a test, since it must have mounts of its own.
function test_full_disks_inside {
	DISK=$SCRATCH/disk
	mkdir "$DISK"
	mount -t tmpfs -o size=256k,nr_inodes=64,mode=700 none "$DISK"
	# shellcheck disable=SC2317 # called when the test ends
	clean_up() {
		umount --lazy "$DISK"
	}
	printf 'cases:\n  a_quiet: {command: "true"}\n  b_loud: {command: head -c 300000 /dev/zero}\n' >archrig.yml
	expect_status 3 archrig-checked run -j1 -t ppc32 --results "$DISK/results"
	expect_in <(cat "$OUT" "$ERR") 'No space left on device'
	expect_status 3 archrig report --format json "$DISK/results"
	expect_equal "$(jq -c '[.results[] | select(.verdict != "error") | [.case, .verdict]]' "$OUT")" '[["a_quiet","pass"]]'
	rm -r "$DISK/results" archrig.yml

	# A build that does not fit is no failure of the case's, in any language.
	write_passing_case fine.c
	mkdir "$DISK/cache"
	ln -s "$IMAGES" "$DISK/cache/images"
	fill "$DISK"
	LC_ALL=C.UTF-8 LANGUAGE=de ARCHRIG_CACHE=$DISK/cache run_cases 3 -t ppc32
	expect_results '.verdict == "error" and (.reason | test("No space left"))'
	run_cases 0 -t ppc32

	# Nor is a diagnosis made from half of the evidence.
	TMPDIR=$DISK expect_status 125 archrig-checked exec -t ppc32 --timeout 0.1 sleep 600
	expect_in "$ERR" "cannot keep the memory .* in $DISK .*No space left"

	# Sockets take no space, but they and their directory take an inode each.
	mkdir -m 700 "$DISK/archrig"
	touch "$DISK"/{1..64} 2>/dev/null || true
	XDG_RUNTIME_DIR=$DISK expect_status 125 archrig-checked exec -t ppc32 true
	expect_in "$ERR" "$DISK/archrig.*No space left"
	await test ! -e "$DISK/archrig"
	touch "$DISK/last"
	XDG_RUNTIME_DIR=$DISK expect_status 125 archrig-checked exec -t ppc32 true
	expect_in "$ERR" "$DISK/archrig.*No space left"
	archrig guests stop
	await nothing_is_left
}

test_lost_output() {
	local command
	write_passing_case fine.c
	for command in 'run -t ppc32 --format junit' 'run -t ppc32' 'run --list' report targets; do
		expect_status 3 bash -c "archrig $command >/dev/full"
		expect_in "$ERR" '^archrig: cannot write to standard output: No space left'
	done
	expect_status 125 bash -c 'archrig run -t ppc32 --bisect >/dev/full'

	# A reader that has left changes neither the results nor the exit status.
	echo 'int main(void) { return 1; }' >fails.c
	exec 3> >(true)
	wait $!
	for command in 'run -t ppc32 >&-' 'run -t ppc32 >&3 2>&3' 'report >&3'; do
		expect_status 1 bash -c "archrig $command"
		expect_equal "$(jq -c '[.complete, .results[].verdict]' results/latest/results.json)" '[true,"fail","pass"]'
	done
}

# A copy of archrig in ../installed, first on the PATH, with an empty cache. Stand-ins for the slow
# scripts copy the real images, and note in ./builds that they ran.
install_with_empty_cache() {
	local script
	write_passing_case fine.c
	export REAL_KERNEL REAL_INITRAMFS
	archrig exec -t ppc32 true
	REAL_INITRAMFS=$(grep -z '/initramfs$' "/proc/$(process_named qemu)/cmdline" | xargs -0 dirname)
	REAL_KERNEL=$(archrig images -t ppc32 | awk '{ print $3 }')
	archrig guests stop
	mkdir -p ../installed/{build,images}
	cp "$ROOT/build/archrig" ../installed/build
	ln -s "$ROOT"/{cases,harness,targets} ../installed
	ln -s "$ROOT/images/kernel" ../installed/images
	for script in busybox-source busybox initramfs kernel; do
		printf 'echo %s >>%q\n' "$script" "$PWD/builds" >"../installed/images/$script.sh"
	done
	echo 'cp "$REAL_KERNEL"/{kernel,vmlinux} "$1"' >>../installed/images/kernel.sh
	echo 'cp "$REAL_INITRAMFS"/{initramfs,busybox} "$1"' >>../installed/images/initramfs.sh
	export PATH=$SCRATCH/installed/build:$PATH ARCHRIG_CACHE="$SCRATCH/own cache"
}

test_several_from_an_empty_cache() {
	local callers=() caller
	install_with_empty_cache
	for caller in 1 2 3; do
		ARCHRIG_LINGER=0 archrig run -t ppc32 >"out$caller" &
		callers+=($!)
	done
	ARCHRIG_LINGER=0 archrig exec -t ppc32 test -e fine.c
	for caller in "${callers[@]}"; do
		wait "$caller"
	done
	expect_equal "$(sort builds | xargs)" 'busybox busybox-source initramfs kernel'
	expect_equal "$(jq -c '.results[] | [.verdict, .attempt]' results/2*/results.json | uniq -c | xargs)" '3 [pass,1]'
	await nothing_is_left
}

test_damaged_images() {
	local file damage
	install_with_empty_cache
	archrig images build -t ppc32
	for file in "$ARCHRIG_CACHE"/images/{kernel,initramfs}-*/*; do
		cp "$file" sound
		for damage in 'truncate -s -1' 'shred -n 1 -s 16' rm; do
			$damage "$file"
			expect_status 0 archrig images build -t ppc32
			expect_in "$ERR" 'is damaged'
			cmp "$file" sound
		done
	done
	truncate -s 0 "$ARCHRIG_CACHE"/images/kernel-*/kernel
	expect_status 0 archrig run -t ppc32
	archrig guests stop

	# One that cannot be mended is not booted.
	truncate -s 1M "$ARCHRIG_CACHE"/images/kernel-*/kernel
	file=$(echo "$ARCHRIG_CACHE"/images/kernel-*.lock)
	rm "$file" && mkdir "$file"
	expect_status 125 archrig exec -t ppc32 true
	expect_in "$ERR" 'is damaged: cannot lock'

	# A case's program is built again.
	rmdir "$file"
	truncate -s 100 "$ARCHRIG_CACHE"/cases/*/fine
	expect_status 0 archrig run -t ppc32
}

test_upgrade_while_guests_linger() {
	local program=$SCRATCH/installed/build/archrig version ids=()
	install_with_empty_cache
	note_guest() {
		ids+=("$(archrig exec -t ppc32 cat /proc/sys/kernel/random/boot_id)")
	}
	note_guest
	mkfifo input
	archrig exec -t ppc32 sh -c 'echo begun; cat' <input >out &
	exec 3>input
	await grep -q begun out

	version=$(archrig --version)
	version=${version#* }
	sed -i "s/${version//./\\.}\x00/${version//[0-9]/9}\x00/g" "$program"
	[[ $(archrig --version) != *"$version" ]]
	echo 'old job goes on' >&3
	exec 3>&-
	wait $!
	expect_in out 'old job goes on'
	note_guest
	echo '# another agent' >>../installed/images/initramfs.sh
	note_guest
	expect_equal "$(printf '%s\n' "${ids[@]}" | sort -u | grep -c .)" 3
	expect_equal "$(archrig guests | grep -c ppc32)" 3
	archrig guests stop
	nothing_is_left
}

test_odd_paths() {
	local deep
	deep=$PWD/$(printf 'é, %.0s' {1..60})/"-it's \"\$a\" 100%*:[日本]"
	mkdir -p "$deep"/{cache,runtime,tmp} && cd "$deep" || return
	ln -s "$IMAGES" cache/images
	export XDG_RUNTIME_DIR=$deep/runtime TMPDIR=$deep/tmp ARCHRIG_CACHE=$deep/cache
	echo 'int main(void) { return *(volatile int *)0; }' >'a é.c'
	RESULTS=$deep/results
	expect_status 1 archrig-checked run -t ppc32 --results "$RESULTS"
	expect_results 'a é' '.verdict == "crash" and .diagnosis.culprit == "main"'
	cp cache/cases/*/'a é' .
	expect_status 139 archrig exec './a é'
	expect_in "$ERR" 'main .*a é\.c:1'
	archrig guests stop
	nothing_is_left
}

test_missing_variables() {
	write_passing_case fine.c
	expect_status 0 env -i PATH="$PATH" TMPDIR="$TMPDIR" ARCHRIG_CACHE="$ARCHRIG_CACHE" ARCHRIG_LINGER=0 \
		archrig run -t ppc32
	expect_equal "$(env -u ARCHRIG_CACHE -u XDG_CACHE_HOME HOME= archrig images -t ppc32)" \
		"$(env -u ARCHRIG_CACHE -u XDG_CACHE_HOME -u HOME archrig images -t ppc32)"

	# Keepers and their QEMUs have another working directory.
	mkdir ../relative
	ln -s "$ARCHRIG_CACHE" ../relative/archrig
	expect_status 0 env -u ARCHRIG_CACHE HOME= XDG_CACHE_HOME=../relative XDG_RUNTIME_DIR=../runtime \
		ARCHRIG_LINGER=0 archrig exec -t ppc32 test -e fine.c
	await nothing_is_left
}
