/* oneTBB starts a task by a virtual call, which cannot be wrapped. So it is handed a proxy: a task
 * of heddle's that knows the origin, and runs the real one. */
#pragma once

#include <stdbool.h>

typedef struct hd_tbb_task hd_tbb_task;

/* The task to hand to the runtime: `task` itself if it needs no proxy or can have none. */
hd_tbb_task *hd_tbb_proxy(hd_tbb_task *task, const void *context);

/* The task that a proxy stands for. Any other task, or NULL, is returned as it is. */
hd_tbb_task *hd_tbb_real_task(hd_tbb_task *task);
