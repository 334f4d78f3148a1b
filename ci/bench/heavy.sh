# shellcheck shell=bash
# Work on which a whole emulated machine may lose to qemu-user.
# shellcheck disable=SC2317 # compare() calls ours() and theirs()

compare_work() {
	local target
	for target in $BENCH_TARGETS; do
		choose_target "$target"
		build_program heavy heavy
		ours() { archrig exec ./heavy "$WORK" | cat; }
		# qemu-i386 7.2 can spin for ever in a child.
		theirs() { timeout -s KILL 15 "${QEMU_USER[@]}" ./heavy "$WORK" | cat; }
		if ! theirs >/dev/null 2>&1; then
			printf '%-8s qemu-user did not finish\n' "$target"
			continue
		fi
		compare "$target" 1 qemu-user
	done
}

bench_compute() {
	WORK=compute compare_work
}

bench_fork() {
	WORK=fork compare_work
}

bench_output() {
	WORK=output compare_work
}

# Through a shared directory under exec, and pushed under run.
bench_files() {
	local target
	mkdir data
	perl -e 'for (0 .. 9999) { open my $file, ">", "data/$_" or die; print $file "$_ " x 100 }'
	echo 'cases: {files: {program: heavy, args: files, files: data}}' >archrig.yml
	for target in $BENCH_TARGETS; do
		choose_target "$target"
		build_program heavy heavy
		theirs() { "${QEMU_USER[@]}" ./heavy files; }
		ours() { archrig exec ./heavy files; }
		echo -n 'exec '
		compare "$target" 1 qemu-user
		rm ours-* theirs-*
		ours() { archrig run; }
		echo -n 'run  '
		compare "$target" 1 qemu-user
		archrig guests stop
	done
}
