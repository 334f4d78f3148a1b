#!/bin/bash
# Runs other projects' test suites natively and in guests, and prints a table of both.
# Sources come from Debian's packages, and they, the builds and the results stay in the cache.
#
# usage: [TARGETS=a,b] [JOBS=N] ci/real-suites.sh [SUITE...]
#
# Each suite is a file in ci/real-suites/, which becomes its archrig.yml. The native verdicts are
# kept; NATIVE=again renews them.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/.." && pwd)
ARCHRIG=${ARCHRIG:-$ROOT/build/archrig}
JOBS=${JOBS:-$(nproc)}
unset MAKELEVEL MAKEFLAGS MFLAGS # the suites' builds are no part of the one that started this
WORK=${ARCHRIG_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/archrig}/real-suites

# unpack_package PACKAGE DIRECTORY
unpack_package() {
	if [[ ! -d $WORK/apt/lists ]]; then
		# For the lists of source packages that it leaves behind.
		rm -rf "$WORK/apt" && mkdir "$WORK/apt"
		(cd "$WORK/apt" && "$ROOT/images/busybox-source.sh" .)
	fi
	apt-get -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$WORK/apt/parts" \
		-o Dir::State::lists="$WORK/apt/lists" -o Dir::Cache="$WORK/apt/cache" \
		-o Debug::NoLocking=true source "$1"
	mv "$1"-*/ "$2"
}

# unpack_selftests FOLDER DIRECTORY
unpack_selftests() {
	local tarballs=(/usr/src/linux-source-*.tar.xz) within='*/tools/testing/selftests'
	mkdir selftests
	tar -xf "${tarballs[-1]}" -C selftests --strip-components=4 --wildcards \
		"$within/$1" "$within/kselftest*" "$within/lib.mk"
	mv selftests "$2"
}

fetch() (
	local suite=$1 source=$WORK/sources/$1
	rm -rf "$WORK/download" && mkdir "$WORK/download" && cd "$WORK/download"
	case $suite in
	futex | timers) unpack_selftests "$suite" "$source" ;;
	libuv) unpack_package libuv1 "$source" ;;
	*) unpack_package "$suite" "$source" ;;
	esac
)

# setting KEY: the words of a top-level key of ./archrig.yml.
setting() {
	sed -nE "/^$1:/,/^[a-z]/{ s/^$1:( >-)?/ /; s/#.*//; /^ /p }" archrig.yml
}

# shellcheck disable=SC2046 # settings are lists of words
build_natively() {
	if [[ $(setting build) ]]; then
		CC=gcc MAKEFLAGS=-j$JOBS sh -ec "$(setting build)"
	elif [[ -e meson.build ]]; then
		[[ -d native ]] || meson setup $(setting options) native
		ninja -C native -j"$JOBS"
	else
		cmake -G Ninja -B native $(setting options)
		ninja -C native -j"$JOBS" $(setting goals)
	fi
}

# judge NAME SKIP_STATUS COMMAND...: prints "NAME VERDICT".
# shellcheck disable=SC2317 # called in the namespace
judge() {
	local status=0
	timeout 900 "${@:3}" >&2 || status=$?
	case $status in
	0) echo "$1 pass" ;;
	"$2") echo "$1 skip" ;;
	*) echo "$1 fail" ;;
	esac
}

# Without archrig: by the project's own runner, where it has one.
# shellcheck disable=SC2317 # called in the namespace
test_natively() {
	local name arguments
	case $1 in
	libuv)
		for name in $(native/uv_run_tests --list | cut -d' ' -f1); do
			UV_TEST_TIMEOUT_MULTIPLIER=10 judge "uv_test.$name" 7 native/uv_run_tests "$name"
		done
		;;
	googletest)
		for name in $(setting goals); do
			judge "$name" none ctest --test-dir native --no-tests=error -R "^$name\$"
		done
		;;
	graphene)
		meson test -C native --no-rebuild >&2 || true
		jq -r '(.name | sub(".* / "; "")) + " " + ({OK: "pass", SKIP: "skip"}[.result] // "fail")' \
			native/meson-logs/testlog.json
		;;
	*)
		for name in $(setting programs); do
			[[ -f $name && -x $name ]] || continue
			read -ra arguments < <(sed -n "/^  ${name##*/}:/{ n; s/ *args://p }" archrig.yml) || true
			judge "${name##*/}" 4 "$name" "${arguments[@]}" &
		done
		wait
		;;
	esac
}

# As an ordinary user, among its own processes, with no network but loopback: as in a guest.
run_natively() (
	mkdir -p "$WORK/native/$1" && cd "$WORK/native/$1"
	cp -au "$WORK/sources/$1/." .
	build_natively >&2
	export -f test_natively judge setting
	# shellcheck disable=SC2016 # for the inner shells
	PATH=$PATH:/usr/sbin unshare --map-root-user --net --pid --fork --kill-child --mount-proc bash -ec '
		ip link set lo up
		unshare --map-user=1000 --map-group=1000 setsid -w bash -c "test_natively $1"' sh "$1" </dev/null
)

# Prints a row for the host and for each target, which names what passes only natively.
print_rows() {
	jq -r --arg suite "$1" --rawfile lines "$WORK/$1.native" '
		def count(f): map(select(f)) | length;
		[$lines | splits("\n") | select(. != "") | split(" ") | {target: "native", case: .[0], verdict: .[1]}]
		as $native | ($native | INDEX(.case)) as $natively
		| $native, (.results | map(select($natively[.case] or .verdict != "skip")) | group_by(.target)[])
		| [$suite, .[0].target, count(.verdict == "pass"), count(.verdict == "skip"),
			count(.verdict | IN("pass", "skip") | not), count(.as_expected == false),
			(map(select(.verdict != "pass" and $natively[.case].verdict == "pass")
				| "\(.case) (\(.verdict))") | join(", "))]
		| "| \(map(tostring) | join(" | ")) |"' "$WORK/results/$1/results.json"
}

suites=("$@")
(($# > 0)) || mapfile -t suites < <(basename -s .yml "$ROOT"/ci/real-suites/*.yml)
for suite in "${suites[@]}"; do
	[[ -f $ROOT/ci/real-suites/$suite.yml ]] || { echo "there is no suite '$suite'" >&2 && exit 2; }
done

mkdir -p "$WORK"/{sources,results}
status=0
for suite in "${suites[@]}"; do
	echo "$suite: the log is $WORK/$suite.log" >&2
	{
		[[ -d $WORK/sources/$suite ]] || fetch "$suite"
		cp "$ROOT/ci/real-suites/$suite.yml" "$WORK/sources/$suite/archrig.yml"
		if [[ ! -s $WORK/$suite.native || ${NATIVE-} == again ]]; then
			run_natively "$suite" >"$WORK/$suite.partial"
			mv "$WORK/$suite.partial" "$WORK/$suite.native"
		fi
		rm -rf "$WORK/results/$suite"
		"$ARCHRIG" run -t "${TARGETS:-default}" -j "$JOBS" --results "$WORK/results/$suite" \
			"$WORK/sources/$suite" || status=1
	} >"$WORK/$suite.log" 2>&1
done

echo '| suite | where | pass | skip | fail | not as expected | passes only natively |'
echo '|---|---|--:|--:|--:|--:|---|'
for suite in "${suites[@]}"; do
	print_rows "$suite"
done
exit "$status"
