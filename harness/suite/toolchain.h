/* Files that tell a build system how to build for a target, and to run its programs by archrig. */
#pragma once

#include "target/target.h"

char *toolchain_cmake(const Target *target);
char *toolchain_meson(const Target *target);
char *toolchain_cargo(const Target *target);

/* CC, CXX, AR and their kin, as "NAME=value". */
GStrv toolchain_environment(const Target *target);

/* archrig exec -t TARGET */
GStrv toolchain_runner(const Target *target);
