#!/bin/bash
# Fetches the distribution's BusyBox source, without root, into OUT/busybox.
# Run it in an empty directory.
#
# usage: busybox-source.sh OUT
set -euo pipefail

out=$1

# The machine's own list of repositories, asked for sources in place of binaries.
mkdir -p parts lists/partial cache
eval "$(apt-config shell list Dir::Etc::sourcelist/f parts Dir::Etc::sourceparts/d)"
for file in "${list-}" "${parts-}"/*.list "${parts-}"/*.sources; do
	if [[ -r $file ]]; then
		sed -E 's/^deb(-src)? /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"parts/$(basename "$file")"
	fi
done
apt=(-o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$PWD/parts"
	-o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD/cache" -o Debug::NoLocking=true)

echo "step: downloading"
# Other repositories may have no sources. Only the download must succeed.
apt-get "${apt[@]}" update || true
apt-get "${apt[@]}" source busybox
mv busybox-*/ "$out/busybox"
