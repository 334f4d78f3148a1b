#!/bin/bash
# Packs the tree installed in STAGE/debian/archrig into OUT/archrig_VERSION_ARCH.deb.
#
# usage: deb.sh STAGE VERSION OUT
set -euo pipefail
umask 022

source=$(realpath "$(dirname "$0")/..")
version=$2 out=$(realpath "$3")
cd "$1"
tree=debian/archrig

commas() {
	sort -u | paste -sd, | sed 's/,/, /g'
}

# The packager's own target files must not add to these.
target_packages() {
	XDG_CONFIG_HOME=/nonexistent ARCHRIG_TARGETS='' "$tree/usr/bin/archrig" targets -t "$1" --packages | sort -u
}

libraries_of() {
	dpkg-shlibdeps -O --warnings=0 "$@" | sed 's/^shlibs:Depends=//; s/, /\n/g' | sort
}

mkdir "$tree/DEBIAN"
printf 'Source: archrig\n\nPackage: archrig\nArchitecture: any\n' >debian/control
strip --remove-section=.comment "$tree/usr/bin/archrig"
gzip -9n "$tree/usr/share/man/man1/archrig.1"

libraries=$(libraries_of "$tree/usr/bin/archrig")
default=$(target_packages default)
others=$(comm -13 <(echo "$default") <(target_packages all))
# Only recommended, since a machine that imports its images builds none.
images=$("$source/ci/setup.sh" list-images)
# The farm's module is loaded on demand, so what only it needs is no dependency.
module=$tree/usr/lib/archrig/archrig-libvirt.so
if [[ -e $module ]]; then
	strip --strip-unneeded --remove-section=.comment "$module"
	others+=$'\n'$(libraries_of "$module" | grep ^libvirt)
fi

cat >"$tree/DEBIAN/control" <<END
Package: archrig
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-The archrig developers} <${DEBEMAIL:-archrig@example.invalid}>
Installed-Size: $(du -sk --apparent-size "$tree/usr" | cut -f1)
Depends: $(commas <<<"$libraries"$'\n'"$default"), libarchive13
Recommends: $(commas <<<"$images")
Suggests: $({
	printf '%s\n' cmake meson ninja-build gdb-multiarch bash-completion
	sed -n 's/^gcc/g++/p' <<<"$default"
	sed '/^$/d' <<<"$others"
} | commas)
Section: devel
Priority: optional
Description: cross-architecture test harness that explains hangs
 archrig runs test programs on real Linux kernels for PowerPC, SPARC and x86
 under QEMU, collects their results, and says why a program hung or crashed.
END
(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
chmod -R u=rwX,go=rX "$tree"
dpkg-deb --root-owner-group --build "$tree" "$out"
