/* Names the frames of a stack, and writes them for the results. */
#pragma once

#include "base/json.h"
#include "diagnose/codebase.h"
#include "diagnose/unwind.h"

typedef struct {
    SourcePlace place;
    uint64_t address;
    const Mapping *mapping; /* or NULL */
    bool is_inlined, is_users, is_signal_return;
} Frame;

/* Appends the functions at an address to an array of Frame, innermost first. */
void frames_at(Codebase *codebase, const Space *space, uint64_t address, GArray *frames);

/* The innermost frame of the user's code from activation `first` outward. One with a name is
 * preferred to generated code without. Failing all, the innermost. */
Frame frames_blame(Codebase *codebase, const Space *space, const GArray *stack, guint first);

/* Its function, or else its module and offset. */
char *frame_name(const Frame *frame);

/* The same, with "(FILE:LINE)" after it where they are known. */
char *frame_describe(const Frame *frame);

/* Recursion is folded, and the middle of what is still too deep is left out. So is all that comes
 * after about `most` frames. */
Json *frames_to_json(Codebase *codebase, const Space *space, const GArray *stack, size_t most);

/* "outer;inner", as flame graph tools read it. */
char *frames_fold(Codebase *codebase, const Space *space, const GArray *stack);
