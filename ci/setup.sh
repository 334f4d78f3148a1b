#!/bin/bash
# Installs the Debian packages that one purpose needs and the machine lacks, and builds archrig.
#
# usage: ci/setup.sh run|test|fuzz|bench|real-suites
#        ci/setup.sh targets TARGETS    for these targets, with images from elsewhere
#        ci/setup.sh images             for building images
#        ci/setup.sh list-images        prints those packages, and installs nothing
set -euo pipefail
cd "$(dirname "$0")/.."

building=(gcc make libc6-dev pkg-config libglib2.0-dev libjson-c-dev libyaml-dev libdw-dev
	libelf-dev libiberty-dev libxxhash-dev libarchive-dev libvirt-dev)
images=(bc bison flex cpio xz-utils bzip2 dpkg-dev)
projects=(cmake meson ninja-build git g++)
# Without libvirt-daemon-system and its services: tests start their own daemons.
farm=(libvirt-daemon libvirt-daemon-driver-qemu libvirt-clients openssh-server openssh-client iproute2)
browser=(chromium chromium-driver curl)

install_missing() {
	local package missing=() as_root=()
	for package in $(printf '%s\n' "$@" | sort -u); do
		[[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
			missing+=("$package")
	done
	((${#missing[@]} > 0)) || return 0
	echo "installing: ${missing[*]}"
	((EUID == 0)) || as_root=(sudo)
	# A broken third-party repository must not stop us; the install says if ours is.
	"${as_root[@]}" apt-get update -qq || true
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Sets `wanted` to the packages of these targets, with their C++ compilers if the second
# argument is given.
add_targets() {
	local listed
	listed=$(build/archrig targets -t "$1" --packages)
	mapfile -t -O "${#wanted[@]}" wanted <<<"$listed"
	if [[ ${2-} ]]; then
		mapfile -t -O "${#wanted[@]}" wanted < <(sed -n 's/^gcc/g++/p' <<<"$listed")
	fi
}

# install_tool PACKAGE: for what Debian lacks. Without micromamba, its one test is skipped.
install_tool() {
	local name=${1%%=*}
	if [[ ! -x build/tools/$name/bin/$name ]] && command -v micromamba >/dev/null; then
		micromamba create -q -y -p "$PWD/build/tools/$name" -c conda-forge "$1" >/dev/null ||
			echo "cannot install $1" >&2
	fi
}

if [[ $1 == list-images ]]; then
	exec printf '%s\n' "${images[@]}" linux-source
fi
if ! command -v dpkg-query >/dev/null; then
	echo "this is not Debian, so nothing is installed; 'build/archrig doctor' says what is missing" >&2
	exec make -s -j"$(nproc)"
fi

install_missing "${building[@]}"
make -s -j"$(nproc)"

# Since Debian 13 it is a package of its own.
! apt-cache show libvirt-daemon-driver-storage &>/dev/null || farm+=(libvirt-daemon-driver-storage)
wanted=("${images[@]}")
compgen -G '/usr/src/linux-source-*.tar.xz' >/dev/null || wanted+=(linux-source)
case $1 in
targets)
	wanted=("${projects[@]}" cpio)
	add_targets "$2" with-c++
	;;
run)
	add_targets default
	;;
test)
	add_targets default with-c++
	add_targets all
	wanted+=("${projects[@]}" clang-{format,tidy}-19 shellcheck jq gdb-multiarch tmux perl procps
		time "${farm[@]}" "${browser[@]}"
		libcmocka-dev bats automake golang-go libxml2-utils cmark-gfm man-db)
	command -v cargo >/dev/null || wanted+=(cargo)
	install_tool actionlint
	install_tool meson=1.12
	;;
fuzz)
	wanted=(clang libclang-rt-dev)
	;;
bench)
	add_targets default
	wanted+=("${farm[@]}" "${browser[@]}" qemu-user hyperfine perl jq time)
	;;
real-suites)
	add_targets default with-c++
	wanted+=("${projects[@]}" jq iproute2)
	;;
esac
install_missing "${wanted[@]}"
