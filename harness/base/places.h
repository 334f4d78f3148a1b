/* Where archrig keeps things. Each result is the caller's to free. */
#pragma once

#include "base/error.h"

/* A file that comes with archrig, such as "images/kernel.sh". */
char *places_data(const char *relative);

/* A module that is loaded on demand: beside the program in a checkout, else in lib/archrig. */
char *places_module(const char *name);

/* A path in the user's cache. With places_cache_directory() it is a directory, and exists. */
char *places_cache(const char *relative);
char *places_cache_directory(const char *relative, GError **error);

/* The directory of the guests' sockets. It exists only while a guest does. Not to be freed. */
const char *places_runtime(void);

/* Opens it, making sure that it is this user's alone. Without `create`, it may be absent. */
int places_open_runtime(bool create, GError **error);
