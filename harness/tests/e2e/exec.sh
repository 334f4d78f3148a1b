# shellcheck shell=bash
# `archrig exec` and `archrig shell`.

# build NAME BODY [FLAG...]: a ppc32 program.
build() {
	printf '#include <dlfcn.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n%s\n' "$2" |
		cross_cc ppc32 -o "$1" -xc - "${@:3}"
}

guest() {
	archrig-checked exec -t ppc32 "$@"
}

test_arguments_and_environment() {
	mkdir 'a dir é'
	cd 'a dir é' || return
	build show 'int main(int n, char **v) { while (*v) printf("[%s]", *v++); fflush(0); return system("echo; pwd; env"); }'
	KEPT=$'two\nlines' GONE=1 LD_AUDIT='' expect_status 0 \
		archrig exec -E A=1,B=2,3 -U GONE ./show '' 'a b' --help '$x' $'\xff'
	expect_equal "$(head -n 2 "$OUT")" $'[./show][][a b][--help][$x][\xff]\n'"$PWD"
	expect_in "$OUT" '^lines$'
	expect_in "$OUT" '^B=2,3$'
	expect_in "$OUT" '^PATH=/usr/bin:/bin$'
	expect_not_in "$OUT" '^(GONE|LD_AUDIT|XDG_RUNTIME_DIR)='
}

test_streams() {
	head -c 3M /dev/urandom >data
	guest sh -c 'tee /dev/stderr' <data >out 2>err
	cmp data out
	cmp data err
	# shellcheck disable=SC2002 # a pipe is read differently from a file
	cat data | guest cat | guest cat | cmp - data
	expect_equal "$(guest sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1 | tr -d '\n')" 123

	# What the program does not read is left for the next reader.
	printf '1\n2\n3\n' >lines
	expect_equal "$({ guest true && guest sh -c 'read -r line' && cat; } <lines | tr -d '\n')" 23
	expect_equal "$(seq 3 | { guest true && guest sh -c 'read -r line' && cat; } | tr -d '\n')" 23

	# Also if it ends while the input is on its way, which happens now and then.
	expect_equal "$(seq 3 | { for _ in {1..200}; do archrig exec -t ppc32 true; done && cat; } | tr -d '\n')" 123

	coproc guest sh -c 'while read -r line; do echo "got $line"; done'
	local answer
	echo one >&"${COPROC[1]}"
	read -r -t 120 answer <&"${COPROC[0]}"
	expect_equal "$answer" 'got one'

	expect_status 141 bash -o pipefail -c 'archrig exec -t ppc32 yes | head -n 1'
	expect_status 125 bash -c 'archrig exec -t ppc32 echo lost >/dev/full'
}

test_status_and_signals() {
	local target
	for target in $DEFAULT_TARGETS; do
		expect_status 42 archrig exec -t "$target" sh -c 'exit 42'
		# SIGBUS is 10 on SPARC, and 7 here.
		expect_equal "$(perl -e 'system @ARGV; print $? & 127' archrig exec -q -t "$target" sh -c 'kill -BUS $$')" 7
	done
	expect_status 124 guest --timeout 0.3 sleep 600
	expect_in "$ERR" '^archrig: Out of time'
	expect_status 125 guest ./missing
	expect_status 125 guest --no-such-option true

	build polite 'void on(int n) { _exit(n == SIGINT ? 5 : 6); } int main(void) { signal(SIGINT, on); puts("up"); fflush(0); for (;;) pause(); }'
	archrig exec ./polite >out &
	await grep -q up out
	sleep 2 # longer than it takes to call a job stuck
	kill -INT $!
	expect_status 5 wait $!

	build spinner 'volatile int x; __attribute__((noipa)) void churn(void) { for (;;) x++; } int main(void) { puts("up"); fflush(0); churn(); }'
	archrig exec ./spinner >spun 2>err &
	await grep -q up spun
	kill -TERM $!
	expect_status 143 wait $!
	expect_in err '^archrig: .* in churn'
}

test_libraries_and_siblings() {
	mkdir -p bin lib extra ../elsewhere
	git init -q
	build lib/libnear.so 'int near(void) { return 1; }' -shared -fPIC
	build ../elsewhere/libfar.so 'int far(void) { return 2; }' -shared -fPIC
	build extra/plugin.so 'double cbrt(double); volatile double v = 64; int plug(void) { return cbrt(v); }' -shared -fPIC -lm
	build bin/sibling 'double cbrt(double); int main(int n, char **v) { return cbrt(512 * n); }' -lm
	build bin/main 'int near(void), far(void);
		int main(void) { int (*plug)(void) = dlsym(dlopen("extra/plugin.so", RTLD_NOW), "plug"); char self[999] = "";
		return readlink("/proc/self/exe", self, 998) < 0 || printf("%d %s\n", near() + far() + plug() + WEXITSTATUS(system("bin/sibling")), self) < 0; }' \
		-Llib -L../elsewhere -lnear -lfar -Wl,-rpath,'$ORIGIN/../lib'
	expect_status 125 archrig exec bin/main
	expect_in "$ERR" 'needs the library libfar.so'
	LD_LIBRARY_PATH=$PWD/../elsewhere expect_status 0 archrig exec bin/main
	expect_equal "$(cat "$OUT")" "15 $PWD/bin/main"

	mkdir -p ../sysroot/usr/lib
	mv ../elsewhere/libfar.so ../sysroot/usr/lib
	expect_status 0 archrig exec -L ../sysroot bin/main
	QEMU_LD_PREFIX=$PWD/../sysroot expect_status 0 archrig exec bin/main

	build bin/static 'int main(void) { return WEXITSTATUS(system("bin/sibling")); }' -static
	expect_status 8 archrig exec bin/static
}

test_never_stale() {
	local round
	for round in 1 2 3; do
		build program "int main(void) { printf(\"$round\"); fflush(0); return system(\"cat data; echo $round >written\"); }"
		touch -d 2001-01-01 program
		mkdir -p new && echo "$round" >new/data && mv new/data data
		expect_equal "$(archrig exec ./program)$(cat written)" "$round$round$round"
	done
	expect_equal "$(archrig guests | grep -c ppc32)" 1

	# Also while it runs, and for a directory that has been replaced.
	guest sh -c 'touch waiting; until [ -e go ]; do sleep 0.05; done; cat data' >out &
	await test -e waiting
	echo changed >data
	touch go
	wait $!
	expect_equal "$(cat out)" changed
	for round in 1 2; do
		rm -rf "$SCRATCH/again" && mkdir "$SCRATCH/again" && echo "$round" >"$SCRATCH/again/data"
		expect_equal "$(cd "$SCRATCH/again" && guest cat data)" "$round"
	done
}

test_what_is_shared() {
	git init -q
	mkdir sub ../ro ../rw ../private
	echo secret >../private/file
	ln -s "$SCRATCH/private/file" link
	cd sub || return
	expect_status 0 guest --share ../../ro:ro --share ../../rw sh -ec '
		test "$(id -u)" != 0
		touch ../made ../../rw/made
		test -r ../.git/HEAD
		for command in "touch ../.git/made" "mv ../.git ../moved" "touch ../../ro/made" "cat ../link" \
			"cat ../../private/file" "touch /etc/made" "sysctl -w kernel.panic=1" "umount ../.git"; do
			if $command; then echo "$command"; exit 1; fi
		done'
	expect_equal "$(stat -c %u ../made ../../rw/made | sort -u)" "$EUID"
	expect_status 1 guest test -e ../../rw/made

	cd "$SCRATCH/private" || return
	HOME=$PWD expect_status 1 guest cat file
	HOME=$PWD expect_status 0 guest --share . cat file
	cd / || return
	expect_status 1 guest cat "$SCRATCH/private/file"
}

at_most_idle() {
	(($(archrig guests | grep -c ppc32) <= $1))
}

test_many_at_once() {
	local bound
	bound=$(($(nproc) > 2 ? $(nproc) : 2))
	seq $((4 * bound)) | xargs -P $((bound + 2)) -I{} archrig exec -t ppc32 sh -c 'sleep 0.3; echo {} >done{}'
	expect_equal "$(cat done* | sort -n)" "$(seq $((4 * bound)))"
	await at_most_idle "$bound"
}

test_shell_has_job_control() {
	export TMUX_TMPDIR=$SCRATCH
	screen_shows() {
		tmux capture-pane -p | grep -qE "$1"
	}
	# shellcheck disable=SC2317 # called when the test ends
	clean_up() {
		tmux kill-server
	}
	unset TMUX
	tmux -f /dev/null new-session -d -x 91 -y 30 'archrig shell -t ppc32; echo "ended with $?"; sleep 600'
	await screen_shows 'ppc32:.*\$'
	tmux send-keys 'stty size; sh -c "echo be\gun; exec sleep 600"' Enter
	await screen_shows '^begun'
	screen_shows '^(29|30) 91'
	tmux send-keys C-z
	await screen_shows Stopped
	tmux send-keys 'kill -9 %1; wait; exit 7' Enter
	await screen_shows 'Killed|Terminated|stopped jobs|ended with 7'
	screen_shows 'ended with 7' || tmux send-keys 'exit 7' Enter
	await screen_shows 'ended with 7'
}

# Each tool runs one test that passes only in a guest, and one that fails.
write_tests() {
	printf '#include <stdio.h>\n#include <string.h>\n#include <sys/utsname.h>\nint main(void) { struct utsname u; uname(&u); int ok = !strcmp(u.nodename, "archrig"); printf("1..1\\n%%sok 1\\n", ok ? "" : "not "); return !ok; }\n' >good.c
	printf '#include <stdio.h>\nint main(void) { puts("1..1\\nnot ok 1"); return 1; }\n' >bad.c
}

test_under_prove() {
	write_tests
	cross_cc sparcv9 -o good good.c
	cross_cc sparcv9 -o bad bad.c
	expect_status 0 prove --exec 'archrig exec' ./good
	expect_status 1 prove --exec 'archrig exec' ./good ./bad
}

test_under_ctest() {
	write_tests
	cat >CMakeLists.txt <<'EOT'
cmake_minimum_required(VERSION 3.20)
project(sample C)
enable_testing()
foreach(name good bad)
  add_executable(${name} ${name}.c)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
EOT
	archrig toolchain cmake -t ppc64 >cross.cmake
	cmake -B build --toolchain "$PWD/cross.cmake" && cmake --build build
	expect_status 8 ctest --test-dir build -j2
	expect_in "$OUT" 'good \.+ +Passed'
	expect_in "$OUT" 'bad \.+\*+Failed'
}

test_under_meson() {
	write_tests
	printf "project('sample', 'c')\nforeach name : ['good', 'bad']\n  test(name, executable(name, name + '.c'), timeout: 300)\nendforeach\n" >meson.build
	archrig toolchain meson -t ppc32 >cross.ini
	meson setup --cross-file cross.ini build
	expect_status 1 meson test -C build
	expect_in "$OUT" 'good +OK'
	expect_in "$OUT" 'bad +FAIL'
}

test_under_automake() {
	write_tests
	printf 'AC_INIT([sample], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n' >configure.ac
	printf 'check_PROGRAMS = good bad\nTESTS = good bad\n' >Makefile.am
	autoreconf -i && ./configure --host=powerpc-linux-gnu
	expect_status 2 make check LOG_COMPILER='archrig exec'
	expect_in "$OUT" '^PASS: good'
	expect_in "$OUT" '^FAIL: bad'
}

test_under_cargo() {
	command -v cargo >/dev/null || skip "cargo is not installed"
	mkdir src .cargo
	printf '[package]\nname = "sample"\nversion = "0.1.0"\nedition = "2018"\n' >Cargo.toml
	cat >src/lib.rs <<'EOT'
#[test]
fn good() { assert_eq!(std::fs::read_to_string("/etc/hostname").unwrap(), "archrig\n"); }
#[test]
fn bad() { panic!(); }
EOT
	archrig toolchain cargo -t x86_64 >.cargo/config.toml
	expect_status 101 cargo test --offline --lib
	expect_in "$OUT" '^test good \.\.\. ok'
	expect_in "$OUT" '^test bad \.\.\. FAILED'
}

test_under_go() {
	printf 'module sample\ngo 1.18\n' >go.mod
	cat >sample_test.go <<'EOT'
package sample

import ("os"; "testing")

func TestGood(t *testing.T) { if os.Getpagesize() != 65536 { t.Fail() } }
func TestBad(t *testing.T) { t.Fail() }
EOT
	GOARCH=ppc64 GOPROXY=off GOCACHE=${IMAGES%/*}/go expect_status 1 go test -v -vet=off -exec 'archrig exec'
	expect_in "$OUT" '^--- PASS: TestGood'
	expect_in "$OUT" '^--- FAIL: TestBad'
}
