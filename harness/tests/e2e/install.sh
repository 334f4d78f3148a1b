# shellcheck shell=bash
# Installing, packaging, and moving images between machines.

# shellcheck source=lib/checkout.sh
source "$ROOT/harness/tests/e2e/lib/checkout.sh"

commands() {
	archrig --help | awk '/^  [a-z]/ { print $1 }'
}

# With nothing of this user's but the path of the system's programs.
as_stranger() {
	local drop=()
	((EUID != 0)) || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	"${drop[@]}" env -i PATH=/usr/bin:/bin HOME="$SCRATCH/home" TMPDIR="$SCRATCH/home" ARCHRIG_LINGER=0 "$@"
}

test_package_and_clone_work_without_the_checkout() {
	local clone=$SCRATCH/clone prefix depends
	publish_archrig
	git clone -q "file://$SCRATCH/archrig.git" "$clone"
	make -s -C "$clone" -j"$(nproc)" deb install PREFIX="$SCRATCH/my prefix"
	dpkg-deb -x "$clone"/build/archrig_*.deb "$SCRATCH/package"
	depends=$(dpkg-deb -f "$clone"/build/archrig_*.deb Depends)
	dpkg-checkbuilddeps -I -d "$depends" /dev/null
	[[ $depends == *libglib2.0*qemu-system-ppc* && $depends != *libvirt* ]] || fail "depends on $depends"
	make -s -C "$clone" install DESTDIR="$SCRATCH/staged"
	make -s -C "$clone" uninstall DESTDIR="$SCRATCH/staged"
	expect_equal "$(find "$SCRATCH/staged" -not -type d -o -name '*archrig*')" ''
	rm -rf "$clone" "$SCRATCH/archrig.git"

	archrig images export -t ppc32 "$SCRATCH/images.tar"
	printf '#include <archrig/tap.h>\n#include <stdio.h>\nint main(void) { return puts("1..1\\nok") < 0; }\n' >mine.c
	chmod a+rX "$SCRATCH" . mine.c "$SCRATCH/images.tar"
	for prefix in "$SCRATCH/package/usr" "$SCRATCH/my prefix"; do
		rm -rf "${SCRATCH:?}/home"
		mkdir -m 777 "$SCRATCH/home"
		as_stranger "$prefix/bin/archrig" images import "$SCRATCH/images.tar"
		# So that it must build the agent from the installed sources.
		[[ $prefix != *package* ]] || rm -r "$SCRATCH"/home/.cache/archrig/images/initramfs-*/
		RESULTS=$SCRATCH/home/results
		expect_status 0 as_stranger "$prefix/bin/archrig" run -t ppc32 --results "$RESULTS"
		expect_results mine '.verdict == "pass" and .tests.passed == 1'
		if [[ -e $ROOT/build/archrig-libvirt.so ]]; then
			# Only libvirt, once loaded, can miss this socket.
			expect_status 1 as_stranger "$prefix/bin/archrig" doctor -t ppc32 \
				--connect "qemu+unix:///system?socket=$SCRATCH/absent"
			expect_in "$OUT" 'Failed to connect socket'
		fi
	done
}

test_help_and_manual_cover_every_command() {
	local command option
	"$ROOT/packaging/manual.sh" archrig >archrig.1
	MANWIDTH=200 LC_ALL=C expect_status 0 man --warnings -l archrig.1
	expect_equal "$(cat "$ERR")" ''
	for command in $(commands); do
		archrig "$command" --help >help
		expect_in help "^  .*archrig $command"
		expect_in "$OUT" "^ +archrig $command\$"
		while read -r option; do
			expect_in "$OUT" "^ +(-., )?$option( |\$)"
		done < <(sed -nE 's/^  (-., |    )(--[a-z0-9-]+).*/\2/p' help)
	done
	expect_in "$OUT" "^$(archrig --version) "
}

# expect_completion 'WORD...' ARGUMENT...
expect_completion() {
	COMP_WORDS=(archrig "${@:2}") COMP_CWORD=$(($# - 1))
	_archrig archrig "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
	expect_equal "${COMPREPLY[*]}" "$1"
}

test_completion() {
	# shellcheck source=../../../packaging/completion.sh
	source "$ROOT/packaging/completion.sh"
	expect_completion 'targets toolchain' t
	expect_completion '--target --timeout' run --t
	expect_completion 'ppc32,i386' run -t ppc32,i3
	expect_completion 'json junit' report --format j
	expect_completion tap run --protocol = t
	expect_completion export images e
	expect_completion '' run --results ''
	expect_completion doctor help doc
}

# repack COMMAND: bad.tar is images.tar after COMMAND has changed its content.
repack() {
	rm -rf content
	mkdir content
	tar -xf images.tar -C content
	(cd content && eval "$1" && find . -mindepth 1 -not -type d -printf '%P\n' | tar -cf ../bad.tar -T -)
}

test_import_checks_the_archive() {
	archrig-checked images export -t ppc32 images.tar
	archrig-checked images export -t ppc32,ppc64 'both:targets.tar'
	export ARCHRIG_CACHE=$SCRATCH/empty
	expect_refusal 'needs a file' images import
	expect_refusal 'no such file' images import absent.tar
	expect_refusal 'no images for i386' images import -t i386 images.tar
	head -c 1000000 images.tar >bad.tar
	expect_refusal 'cannot import bad.tar' images import bad.tar
	repack 'echo >>kernel-*/vmlinux'
	expect_refusal 'vmlinux does not match its checksum' images import bad.tar
	repack 'ln -sf vmlinux kernel-*/kernel'
	expect_refusal "'kernel' is not a regular file" images import bad.tar
	repack 'sed -i s,/config,/../config, manifest.json'
	expect_refusal 'not the name of' images import bad.tar
	repack 'sed -i "s/\"format\": 1/\"format\": 2/" manifest.json'
	expect_refusal 'not in format 1' images import bad.tar
	expect_equal "$(ls "$ARCHRIG_CACHE/images")" import.lock

	repack 'sed -i s/kernel-ppc32/kernel-other/ manifest.json; k=$(echo kernel-*); mv $k ${k/ppc32/other}'
	expect_status 1 archrig-checked images import bad.tar
	expect_in "$ERR" 'made by another archrig'
	expect_status 0 archrig-checked images import -t ppc64 'both:targets.tar'
	expect_equal "$(archrig images -t ppc32,ppc64 | cut -c1-22 | xargs)" 'ppc32 not built ppc64 built'
	expect_status 0 archrig-checked images import 'both:targets.tar'
	expect_equal "$(grep -c ' built .*-imported' "$OUT")" 2
}
