#!/bin/bash
# Runs the linters on all code, or the one named. With --fix, formats the C code.
#
# usage: ci/lint.sh [--fix | format | tidy | shell | layers | agent]
#
# Versions of clang's tools disagree, so these are the ones that both Debian 12 and 13 have.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t c_files < <(find harness cases ci -name '*.[ch]' -o -name '*.cc' | sort)
mapfile -t scripts < <(find . -path ./build -prune -o -path ./results -prune -o -path ./.git -prune -o \
	-type f \( -name '*.sh' -o -name '*.bats' -o -path ./.ci/run \) -print | sort)
read -ra language < <(make -s print-LANGUAGE)

lint_format() {
	clang-format-19 --dry-run --Werror "${c_files[@]}"
}

# clang-tidy takes minutes over all files, so a pass is remembered by a digest of all that it read.
tidy_one() {
	local file=$1 digest passed
	shift
	[[ $file == harness/* && $file != harness/tests/e2e/* ]] || set -- "${@/-D_GNU_SOURCE/-Icases/include}"
	[[ $file != *.cc ]] || set -- "${@/-std=gnu11/-std=gnu++17}"
	digest=$({
		clang-tidy-19 --version
		cat .clang-tidy
		gcc -E -C -w "$@" -fno-working-directory "$file"
	} | sha256sum)
	passed=$TIDY_CACHE/${digest%% *}
	[[ ! -e $passed ]] || return 0
	clang-tidy-19 --quiet "$file" -- "$@" 2>/dev/null && touch "$passed"
}

lint_tidy() {
	export TIDY_CACHE=${ARCHRIG_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/archrig}/lint
	export -f tidy_one
	mkdir -p "$TIDY_CACHE"
	printf '%s\n' "${c_files[@]}" | grep -v '\.h$' |
		xargs -P "$(nproc)" -I{} bash -c 'tidy_one "$@"' tidy {} "${language[@]}" \
			-DARCHRIG_VERSION='"0"' -Wno-macro-redefined -Wno-unknown-attributes
}

lint_shell() {
	shellcheck --external-sources --source-path=SCRIPTDIR "${scripts[@]}"
}

lint_layers() {
	local layer allowed='' status=0
	for layer in $(make -s print-LAYERS); do
		allowed+="${allowed:+|}$layer"
		! grep -HnP "^#include \"(?!($allowed)/)" -r harness/"$layer" --include="*.[ch]" || status=1
	done
	! grep -HnP '^#include "(?!(wire|agent)/)' harness/agent/*.[ch] || status=1
	return "$status"
}

# Users' builds of the agent must not fail on a new compiler's warning, so the check is here.
lint_agent() {
	local triplet warnings
	read -ra warnings < <(make -s print-WARNINGS)
	for triplet in powerpc-linux-gnu sparc64-linux-gnu; do
		"$triplet-gcc" -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 -Iharness \
			"${warnings[@]}" -Werror -fsyntax-only harness/{agent,wire}/*.c
	done
}

if [[ ${1-} == --fix ]]; then
	exec clang-format-19 -i "${c_files[@]}"
fi
(($# > 0)) || set -- format shell layers agent tidy
for linter; do
	"lint_$linter"
done
