# shellcheck shell=bash
# Short tests, warm and cold.
# shellcheck disable=SC2317 # compare() calls ours() and theirs()

# One guest can be a third slower than the next throughout, hence several.
bench_exec() {
	local target
	for target in $BENCH_TARGETS; do
		choose_target "$target"
		build_program short "short-$target"
		for _ in 1 2 3 4 5; do
			hyperfine -N --warmup 10 --runs 40 --style none --export-json times.json \
				"archrig exec ./short-$target" "${QEMU_USER[*]} ./short-$target" 2>/dev/null
			archrig guests stop
			jq '.results[0].times[]' times.json >>"ours-$target"
			jq '.results[1].times[]' times.json >>"theirs-$target"
		done
		print_ratio "$target" "$(median <"ours-$target")" qemu-user "$(median <"theirs-$target")"
	done
}

# build_distinct DIRECTORY COUNT: copies of one program, each with its own stamp in it.
build_distinct() {
	mkdir -p "$1"
	build_program short "$1/.model"
	stamp_copies "$1" "$2"
}

# A fresh stamp makes them programs that no guest has seen.
stamp_copies() {
	perl -e 'my ($directory, $count) = @ARGV; local $/;
		open my $in, "<", "$directory/.model" or die; my $model = <$in>;
		my $at = index $model, "variant-stamp-"; $at >= 0 or die;
		for my $index (1 .. $count) {
			substr($model, $at + 14, 12) = sprintf "%012d", rand 1e12;
			open my $out, ">", "$directory/test$index" or die; print $out $model; chmod 0755, $out;
		}' "$1" "$2"
}

bench_run() {
	local target
	for target in $BENCH_TARGETS; do
		choose_target "$target"
		build_distinct "$target" 200
		archrig run -j2 "$target" >/dev/null
		for _ in 1 2 3; do
			stamp_copies "$target" 200
			seconds_of archrig run -j2 "$target" >>"ours-$target"
			sleep 0.15
			seconds_of prove -j2 --exec "${QEMU_USER[*]}" "$target"/test* >>"theirs-$target"
		done
		print_ratio "$target" "$(median <"ours-$target")" 'prove with qemu-user' "$(median <"theirs-$target")"
		rm -r "$target"
	done
}

# The QEMU of the warm guest, with no devices but the console and with another initramfs.
read_bare_command() {
	local words index
	mapfile -d '' words <"/proc/$(archrig guests | awk 'NR == 2 { print $2 }')/cmdline"
	BARE=("${words[0]}" -nodefaults -display none -vga none -nic none -serial stdio -initrd "$1")
	for index in "${!words[@]}"; do
		[[ ${words[index]} != -@(machine|cpu|m|kernel|append) ]] || BARE+=("${words[@]:index:2}")
	done
}

boot_bare() {
	local line
	coproc GUEST { exec "${BARE[@]}"; }
	while read -r line <&"${GUEST[0]}" && [[ $line != *init-is-running* ]]; do :; done
	kill -KILL "$GUEST_PID"
}

bench_cold() {
	local target
	for target in $BENCH_TARGETS; do
		choose_target "$target"
		build_program short short
		build_program init init -static -s
		echo init | cpio --quiet -o -H newc >empty.cpio
		archrig run ./short >/dev/null
		read_bare_command empty.cpio
		for _ in 1 2 3 4 5; do
			archrig guests stop
			seconds_of archrig run ./short >>"ours-$target"
			archrig guests stop
			(seconds_of boot_bare) 2>/dev/null >>"theirs-$target"
		done
		awk -v target="$target" -v ours="$(median <"ours-$target")" -v bare="$(median <"theirs-$target")" 'BEGIN {
			printf "%-8s archrig %6.0f ms   bare QEMU %6.0f ms   %.2f times its time\n", target, ours * 1000, bare * 1000, ours / bare }'
	done
}

bench_scale() {
	local count
	choose_target ppc32
	for count in 1000 10000; do
		build_distinct "programs$count" "$count"
		archrig run -j2 "programs$count"/test{1,2} >/dev/null
		/usr/bin/time -o cost -f "$count cases: %e s, at most %M KB" archrig run -j2 "programs$count" >/dev/null
		cat cost
		rm -r "programs$count"
	done
}
