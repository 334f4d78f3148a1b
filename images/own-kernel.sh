#!/bin/bash
# Takes a copy of a kernel that the user built, so that rebuilding it disturbs no run.
#
# usage: own-kernel.sh OUT IMAGE
set -euo pipefail

cp "$2" "$1/kernel"
ln "$1/kernel" "$1/vmlinux"
