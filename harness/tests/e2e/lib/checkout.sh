# shellcheck shell=bash
# Git repositories for tests.

export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.invalid
export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.invalid

# commit_all DIRECTORY
commit_all() {
	[[ -d $1/.git ]] || git init -q -b main "$1"
	git -C "$1" add -A
	git -C "$1" commit -qm change
}

# Makes $SCRATCH/archrig.git from the work tree as it is, so that uncommitted changes are tested.
publish_archrig() {
	mkdir "$SCRATCH/archrig.git"
	cp -r "$ROOT"/{Makefile,cases,ci,docs,harness,images,packaging,targets} "$SCRATCH/archrig.git"
	commit_all "$SCRATCH/archrig.git"
	export CFLAGS=-O0 # builds faster
}

# A user's project in ./project, which passes on main and hangs on the branch `flag` if big-endian.
make_project() {
	mkdir -p project/tests
	printf '#include <stdio.h>\nint main(void) { return puts("1..1\\nok 1 - sums") < 0; }\n' >project/tests/sum.c
	printf 'int main(void) { return 77; }\n' >project/tests/needs_gpu.c
	commit_all project
	git -C project switch -qc flag
	cp "$ROOT/harness/tests/e2e/reports/low_byte.c" project/tests
	commit_all project
	git -C project switch -q main
}
