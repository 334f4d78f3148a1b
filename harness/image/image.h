/* The kernel and initramfs that a target boots.
 *
 * They are cached apart, so a change to the agent never rebuilds a kernel. A kernel's directory is
 * kernel-NAME-RECIPE-SOURCE; where SOURCE is "imported" it came from another machine. */
#pragma once

#include "target/target.h"

typedef struct {
    const Target *target;
    char *kernel_directory, *initramfs_directory;
    char *own_kernel; /* the user's image or source tree, or NULL */
    char *kernel, *initramfs;
    char *vmlinux, *busybox; /* with symbols */
} Image;

/* Says where the images are or would be. Builds nothing. */
Image *image_locate(const Target *target, GError **error);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* The directory of the BusyBox that its initramfs is made from. */
char *image_locate_busybox(const Target *target, GError **error);

/* Replaces the kernel with one of the user's: an image, or a source tree to build as ours is. */
bool image_use_kernel(Image *image, const char *path, GError **error);

bool image_is_built(const Image *image);

/* Builds what is missing or damaged. */
bool image_ensure(const Image *image, GError **error);

/* Fails with the command that installs the first thing that a build would miss. */
bool image_check_tools(const Target *target, GError **error);
