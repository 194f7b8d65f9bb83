/* oneTBB starts a task by a virtual call, which cannot be wrapped. So it is handed a proxy: a task
 * of heddle's that knows the origin, and runs the real one. */
#pragma once

#include <stdbool.h>

typedef struct hd_tbb_task hd_tbb_task;

/* The task to hand to the runtime: `task` itself if it needs no proxy or can have none. */
hd_tbb_task *hd_tbb_proxy(hd_tbb_task *task, const void *context);
