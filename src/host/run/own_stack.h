/* `ulimit -s` is meant for the user's program, and libdw alone needs more than a small one allows.
 * The limit may be a hard one, and the job must inherit it, so heddle takes stacks of its own. */
#pragma once

/* Calls `run`, in another thread if the main thread's stack is too small. */
int hd_run_on_own_stack(int (*run)(int argc, char **argv), int argc, char **argv);
