/* The loop around the addresses at which one activation was sampled.
 *
 * Under emulation samples land only where a translated block starts, often in a small function
 * that was inlined there. The loop's closing branch says whose loop it really is. */
#pragma once

#include "diagnose/scene.h"

typedef struct {
    SceneProcess *process;
    GArray *addresses;    /* of uint64_t */
    GArray *instructions; /* of the function */
    guint first, last;    /* the instructions worth showing */
    bool is_absent;       /* it is certain that the function has no such loop */
    Frame frame;          /* the innermost function that holds all of it */
    guint inline_depth;   /* of that frame; 0 is the function that the others are inlined in */
} Loop;

Loop *loop_find(SceneProcess *process, GArray *addresses);
void loop_free(Loop *loop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loop, loop_free)

/* {source, disassembly} */
Json *loop_to_json(const Loop *loop);
