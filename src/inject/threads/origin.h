/* Origins: the logical paths at which tasks, regions and threads were made.
 *
 * Recursive tasks nearly all have paths of their own, and few of them are ever sampled. So an
 * origin is a counted record of a few frames below its parent, and enters the tree only when a
 * sample needs it. */
#pragma once

#include "heddle/agent.h"
#include "inject/sample/path.h"

/* Of the calling thread; 0 if it is not measured. These are not for signal handlers. */
heddle_origin hd_origin_here(void);
heddle_origin hd_origin_retain(heddle_origin origin);
void hd_origin_release(heddle_origin origin);

/* One that needs no release, for work whose end may never be seen. */
heddle_origin hd_origin_here_for_good(void);

/* Signal-safe. `is_held` is false if the origin may be released meanwhile: the result is then
 * wrong but safe. */
hd_node_id hd_origin_node(heddle_origin origin, bool is_held);

/* In the child of a fork, where the parent's origins all stand for the root. */
void hd_origins_forget(void);
