# shellcheck shell=bash
# Hunts, bundles and replays. REPLAYS sets how often each bundle is replayed, and TEST_TARGETS
# chooses other targets than the default ones.

write_races() {
	cp "$PROGRAMS"/{races.c,scenario.h} .
	cat >archrig.yml <<'EOT'
defaults: {source: races.c}
cases:
  lost_wakeup: {args: lost_wakeup}
  lock_order: {args: lock_order}
  lost_wakeup_corrected: {args: lost_wakeup_corrected}
  lock_order_corrected: {args: lock_order_corrected}
EOT
}

# hunt_case STATUS ARGUMENT...
hunt_case() {
	RESULTS=$(mktemp -d "$SCRATCH/results.XXXXXX")
	expect_status "$1" archrig-checked hunt -j1 --results "$RESULTS" --bundle "$SCRATCH/found.tar.gz" "${@:2}"
}

# replay_bare STATUS ARGUMENT...: as on a machine that has QEMU, and no compiler or cache.
replay_bare() {
	local tool
	mkdir -p "$SCRATCH/bare"
	for tool in archrig-checked gdb-multiarch $(compgen -c qemu-system-); do
		ln -sf "$(command -v "$tool")" "$SCRATCH/bare"
	done
	RESULTS=$(mktemp -d "$SCRATCH/results.XXXXXX")
	expect_status "$1" env PATH="$SCRATCH/bare" ARCHRIG_CACHE="$SCRATCH/no-cache" \
		archrig-checked replay --results "$RESULTS" "${@:2}"
	[[ ! -e $SCRATCH/no-cache ]]
}

stacks_and_output() {
	jq -c '.results[].diagnosis.threads | map([.tid, (.frames[] | select(.user) | .address)])' "$RESULTS/results.json"
	cat "$RESULTS"/*/*/stdout
}

# expect_exact_replays KIND CULPRIT: of the last hunt.
expect_exact_replays() {
	local found replay
	expect_results ".verdict == \"hang\" and .diagnosis.kind == \"$1\" and .diagnosis.culprit == \"$2\""
	found=$(stacks_and_output)
	tail -n 1 "$OUT"
	for ((replay = 0; replay < ${REPLAYS:-1}; replay++)); do
		replay_bare 1 "$SCRATCH/found.tar.gz"
		expect_in "$OUT" '^The outcome matched the record, with the same output and stacks'
		expect_equal "$(stacks_and_output)" "$found"
	done
}

test_lost_update() {
	local program=$ROOT/../shared/races/lost_update.c target
	[[ -e $program ]] || skip "no race beside the checkout"
	for target in ${TEST_TARGETS:-$DEFAULT_TARGETS}; do
		hunt_case 1 -t "$target" --tries 2000 "$program"
		expect_exact_replays spin await_drained
	done
}

test_lost_wakeup_in_gdb() {
	local target
	for target in ${TEST_TARGETS:-$DEFAULT_TARGETS}; do
		write_races
		hunt_case 1 -t "$target" --tries 20000 lost_wakeup
		rm races.c
		expect_exact_replays blocked await_ready
		replay_bare 1 --gdb "$SCRATCH/found.tar.gz" <<<$'frame function await_ready\nprint witness\nlist'
		expect_in "$OUT" '\$1 = 4242'
		expect_in "$OUT" 'is_corrected \? is_ready : seemed_ready'
	done
}

test_lock_order() {
	local target
	write_races
	for target in ${TEST_TARGETS:-ppc64 i386}; do
		hunt_case 1 -t "$target" --tries 20000 lock_order
		expect_exact_replays deadlock transfer
	done
}

test_corrected_versions() {
	local target name
	write_races
	for target in ${TEST_TARGETS:-ppc32}; do
		for name in lost_wakeup_corrected lock_order_corrected; do
			hunt_case 0 -t "$target" --tries "${TRIES:-200}" "$name"
			expect_in "$OUT" "^Found nothing: ${TRIES:-200} schedules tried"
			[[ ! -e $SCRATCH/found.tar.gz ]]
		done
	done
}

test_a_lost_guest_is_no_finding() {
	local hunter
	write_races
	archrig hunt -j1 -t ppc32 --tries 1000000 --bundle found.tar.gz lock_order_corrected >out &
	hunter=$!
	while kill -0 "$hunter" 2>/dev/null; do
		sleep 1
		process_named qemu | xargs -r kill -KILL || true
	done
	expect_status 3 wait "$hunter"
	expect_not_in out 'Found nothing'
	[[ ! -e found.tar.gz ]]
	await nothing_is_left
}

make_rerun_bundle() {
	echo 'the data' >input
	printf 'cases:\n  check: {files: input, env: [WANTED], command: "cat input; exit 3"}\n' >archrig.yml
	WANTED=asked-for SECRET=not-asked-for run_cases 1 -t ppc32
	WANTED=asked-for SECRET=not-asked-for expect_status 0 archrig-checked bundle -t ppc32 --results "$RESULTS" check
}

test_bundle_of_a_run() {
	make_rerun_bundle
	local run=$RESULTS
	expect_in "$ERR" '^  files/case/input$'
	gzip -dc check-ppc32.tar.gz >unpacked
	expect_in unpacked WANTED=asked-for
	expect_not_in unpacked not-asked-for
	echo 'other data' >input
	WANTED=asked-for expect_refusal 'check has changed since that run' bundle -t ppc32 --results "$run" check

	replay_bare 1 check-ppc32.tar.gz
	expect_in "$OUT" '^This is a rerun, not an exact replay'
	expect_in "$OUT" '^The outcome matched the record\.'
	expect_in "$RESULTS/ppc32/check/stdout" '^the data$'
}

# edit_manifest FILTER: repacks the bundle in tree/ as edited.tar.
edit_manifest() {
	jq "$1" original.json >tree/manifest.json
	tar -cf edited.tar -C tree .
}

test_strangers_bundles() {
	make_rerun_bundle
	mkdir tree
	tar -xf check-ppc32.tar.gz -C tree
	cp tree/manifest.json original.json

	edit_manifest '.qemu = "1.2.3" | .outcome.exit_status = 4'
	replay_bare 1 edited.tar
	expect_in "$OUT" 'recorded with QEMU 1\.2\.3, and this is QEMU [0-9]'
	expect_in "$OUT" 'does not match the record: the exit_status is 3, not 4'

	edit_manifest '.machine.cpu = "e500mc -drive file=x"'
	expect_refusal "no valid 'cpu'" replay edited.tar
	edit_manifest '.target = "../own.yml"'
	expect_refusal "no valid 'target'" replay edited.tar
	edit_manifest '.machine.memory = 9999999'
	expect_refusal "no valid 'memory'" replay edited.tar
	edit_manifest '.format = 2'
	expect_refusal "needs a newer archrig" replay edited.tar
	edit_manifest ".store[0].member = \"$PWD/input\" | .members[\"$PWD/input\"] = .members[\"files/case/input\"]"
	expect_refusal "is missing" replay edited.tar

	cp original.json tree/manifest.json
	tar -cPf edited.tar -C tree --transform 's,^./kernel,../escaped,' .
	expect_refusal "'../escaped' lies outside it" replay edited.tar
	ln -s "$PWD" tree/link
	tar -cf edited.tar -C tree .
	expect_refusal "'./link' is not a regular file" replay edited.tar
	rm tree/link
	truncate -s 3G tree/huge
	tar -cSf edited.tar -C tree huge
	expect_refusal "holds more than 2048 MB" replay edited.tar
	rm tree/huge
	echo x >>tree/kernel
	tar -cf edited.tar -C tree .
	expect_refusal "'kernel' does not match its checksum" replay edited.tar
	head -c 1000000 check-ppc32.tar.gz >edited.tar
	expect_refusal "is damaged" replay edited.tar
	expect_refusal "not a tar archive" replay input
	[[ ! -e results && -z $(ls -A "$TMPDIR") ]]
}

test_run_in_gdb() {
	expect_status 1 archrig run -t ppc64 --gdb "$PROGRAMS/crashes" null_store <<<'print witness'
	expect_in "$OUT" '\$1 = 4242'
}

test_reporters_machine() {
	local kernel
	kernel=$(archrig images -t ppc32 | awk '{ print $3 }')/kernel
	LC_ALL=C sed 's/archrig@archrig/someone@faraway/g' "$kernel" >own-kernel
	printf 'cases:\n  look: {command: "cat /proc/version /proc/cpuinfo /proc/sys/kernel/randomize_va_space"}\n' >archrig.yml
	run_cases 0 -t ppc32 --kernel own-kernel --cpus 2 --aslr
	expect_in "$RESULTS/ppc32/look/stdout" 'someone@faraway'
	expect_in "$RESULTS/ppc32/look/stdout" '^processor.*: 1$'
	expect_in "$RESULTS/ppc32/look/stdout" '^2$'
	run_cases 0 -t ppc64 --cpu power8
	expect_in "$RESULTS/ppc64/look/stdout" POWER8
	expect_refusal 'PowerPC kernel, which i386 does not boot' run -t i386 --kernel own-kernel
	expect_refusal 'not a Linux source tree' run -t i386 --kernel .
}
