# shellcheck shell=bash
# What other users, guests and other projects cannot reach.

guest() {
	archrig exec -t ppc32 "$@"
}

# expect_refused 'OPTION...' COMMAND...: the guest's shell fails in each command.
expect_refused() {
	# shellcheck disable=SC2086 # a list of options
	expect_status 0 guest $1 sh -c 'for command; do ! sh -c "$command" >/dev/null 2>&1 || echo "$command"; done' \
		sh "${@:2}"
	expect_equal "$(cat "$OUT")" ''
}

as_stranger() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

test_another_user() {
	local path keeper qemu
	as_stranger true || skip "only root can act as another user"

	# The worst that a user may choose: open directories, no XDG_RUNTIME_DIR, and no umask.
	chmod 755 "$SCRATCH" "$ARCHRIG_CACHE"
	chmod 1777 "$TMPDIR"
	export XDG_RUNTIME_DIR=$SCRATCH/missing
	umask 0
	echo 'int main(void) { return *(volatile int *)0; }' >crashes.c
	expect_status 1 archrig run -t ppc32
	archrig guests stop
	cp "$ARCHRIG_CACHE"/cases/*/crashes .
	expect_status 139 archrig exec ./crashes
	keeper=$(process_named archrig-keeper) qemu=$(process_named qemu)
	as_stranger ls "$TMPDIR" "$ARCHRIG_CACHE"
	for path in "$TMPDIR"/archrig-0{,/*} "$ARCHRIG_CACHE"/{cases,cores}{,/*} "$PWD/crashes.c" \
		/proc/{"$keeper","$qemu"}/{mem,fd/3,root/.}; do
		test -e "$path"
		expect_status 1 as_stranger test -r "$path" -o -w "$path" -o -x "$path"
	done
	expect_equal "$(ss -Hlnptux | grep -E "pid=($keeper|$qemu)," | grep -vc ' /proc/self/fd/')" 0
	ARCHRIG_CACHE=$SCRATCH/new/cache archrig doctor >/dev/null || true
	expect_equal "$(stat -c %a "$SCRATCH/new/cache")" 700
	archrig guests stop

	# A directory for sockets that the other has made first is not used.
	as_stranger mkdir -m 700 "$TMPDIR/archrig-0"
	expect_status 125 guest true
	expect_in "$ERR" 'open to other users'
}

test_guest_stays_in_its_shares() {
	mkdir ../private
	echo secret >../private/file
	echo public >file
	ln -s file inside
	ln -s "$SCRATCH/private/file" absolute
	ln -s ../private relative
	expect_equal "$(guest cat inside)" public
	expect_refused '' 'cat absolute' 'cat relative/file' 'cat ../private/file' 'echo >absolute' \
		'touch relative/made' 'ln -s ../private own && cat own/file' 'ln absolute hard && cat hard' \
		"cat /../..$SCRATCH/private/file" 'ls /shares' 'ls /proc/1/cwd/' 'ls /proc/1/root/'
	guest sh -c 'echo lost >../outside || true'
	expect_equal "$(ls ../private) $(cat ../private/file)" 'file secret'
	test ! -e ../outside
}

test_read_only_shares() {
	local directory attempts=()
	git init -q
	mkdir -p data ../outside/bin
	echo kept | tee data/file .git/file ../outside/file
	ln -s work ../alias
	cd ../alias || return
	for directory in "$SCRATCH"/{outside,{work,alias}/{data,.git}}; do
		attempts+=("! grep -q kept $directory/file" "echo >>$directory/file" "touch $directory/made"
			"rm $directory/file" "chmod 0 $directory/file" "ln $directory/file linked"
			"mount -o remount,rw $directory" "umount $directory")
	done
	expect_refused '--share data:ro --share ../outside:ro' "${attempts[@]}"

	# Also in a warm guest, after the host has replaced the directory.
	rm -rf .git
	git init -q
	expect_refused '--share data:ro --share ../outside:ro' '! test -e .git/HEAD' 'touch .git/made'

	# A program's own directory is writable, but not where the user has said otherwise.
	printf '#!/bin/sh\ntouch "$0.made"\n' >../outside/bin/script
	chmod +x ../outside/bin/script
	expect_status 1 guest --share ../outside:ro ../outside/bin/script
	expect_in "$ERR" 'Read-only file system'
	expect_equal "$(cat data/file ../outside/file | xargs)" 'kept kept'
}

test_projects_are_kept_apart() {
	local project search='find / -name proc -prune -o -name sys -prune -o -name usr -prune -o -name "of-*" -print'
	for project in one two; do
		mkdir "$project"
		touch "$project/of-$project"
		printf "cases:\n  %s: {files: of-%s, command: 'touch /tmp/of-%s; %s'}\n" \
			"$project" "$project" "$project" "$search" >"$project/archrig.yml"
	done
	run_cases 0 -j1 -t ppc32 one two
	for project in one two; do
		expect_equal "$(sort "$RESULTS/ppc32/$project/stdout" | xargs)" "/case/of-$project /tmp/of-$project"
		expect_equal "$(cd "$project" && guest sh -c "$search")" "$PWD/$project/of-$project"
	done
}
