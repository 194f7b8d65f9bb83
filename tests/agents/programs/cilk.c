/* Recursive spawns with known paths, for Cilk Plus and OpenCilk. The argument names the case. */
#include "spin.h"

#include <string.h>

FRAME static void divide(int depth);

#ifndef __cilk /* for linters */
#define _Cilk_spawn
#define _Cilk_sync
#endif

#ifndef BY_HAND
FRAME static void divide(int depth)
{
    if (depth == 0) {
        leaf(0.002);
    } else {
        _Cilk_spawn divide(depth - 1);
        divide(depth - 1);
        _Cilk_sync;
    }
    STAY();
}

FRAME static void serial_inside(void)
{
    _Cilk_spawn divide(4);
    _Cilk_sync;
    serial(0.5);
    STAY();
}
#else
/* The calls that OpenCilk's compiler would make, for its runtime with an ordinary compiler. */
#include <alloca.h>
#include <cilk2c.h>
#include <cilk2c_inlined.c>

/* A frame of unknown size is addressed through its frame pointer, as a stolen one must be. */
static volatile size_t nothing;
static void *volatile kept;

FRAME static void spawned(int depth, __cilkrts_stack_frame *parent)
{
    __cilkrts_stack_frame frame;
    __cilkrts_enter_frame_helper(&frame, parent, false);
    __cilkrts_detach(&frame, parent);
    divide(depth);
    __cilk_helper_epilogue(&frame, parent, false);
}

#define SPAWN(depth)                   \
    kept = alloca(nothing);            \
    __cilkrts_stack_frame frame;       \
    __cilkrts_enter_frame(&frame);     \
    if (!__cilk_prepare_spawn(&frame)) \
    spawned(depth, &frame)

FRAME static void divide(int depth)
{
    if (depth == 0) {
        leaf(0.002);
        STAY();
        return;
    }
    SPAWN(depth - 1);
    divide(depth - 1);
    __cilk_sync_nothrow(&frame);
    __cilk_parent_epilogue(&frame);
}

FRAME static void serial_inside(void)
{
    SPAWN(4);
    __cilk_sync_nothrow(&frame);
    serial(0.5);
    __cilk_parent_epilogue(&frame);
}
#endif

FRAME static void tasks(void)
{
    divide(8);
    STAY();
}

int main(__attribute__((unused)) int count, char **arguments)
{
    if (strcmp(arguments[1], "tasks") == 0) {
        tasks();
    } else if (strcmp(arguments[1], "inside") == 0) {
        serial_inside();
    } else {
        divide(4);
        serial(0.5);
    }
    return 0;
}
