/* Follows the blocks of MPI_Alloc_mem like those of malloc. */
#include "inject/check/faults.h"
#include "inject/check/heap/allocation.h"
#include "inject/check/heap/freed.h"
#include "inject/check/heap/mode.h"
#include "inject/check/heap/patterns.h"
#include "inject/check/heap/sites.h"
#include "inject/mpi/entry/tool.h"
#include "inject/runtime/thread.h"
#include "inject/sample/path.h"

#include <string.h>

static uint32_t site_here(void)
{
    return hd_thread_self ? hd_site_of(hd_path_here(hd_thread_self), false) : HD_SITE_NO_PATH;
}

static int call_mpi(heddle_mpi_call *call)
{
    hd_mpi_allocates = true;
    int error = heddle_mpi_next(call);
    hd_mpi_allocates = false;
    return error;
}

static int on_alloc(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    int64_t size = call->args.Alloc_mem.size;
    if (size < 0 || size > INT64_MAX - HD_GUARD_BYTES || !hd_heap_is_followed())
        return heddle_mpi_next(call);
    call->args.Alloc_mem.size += HD_GUARD_BYTES;
    int error = call_mpi(call);
    call->args.Alloc_mem.size = size;
    if (error)
        return error;
    void *memory;
    memcpy(&memory, call->args.Alloc_mem.baseptr, sizeof memory);
    hd_heap_block inner;
    bool is_mallocs = hd_blocks_take((uintptr_t)memory, &inner);
    if (is_mallocs)
        hd_site_freed(inner.site, inner.size);
    hd_block_begin(memory, (size_t)size, 0, is_mallocs ? HD_BY_MPI_MALLOC : HD_BY_MPI, site_here());
    return 0;
}

static int on_free(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    void *memory = call->args.Free_mem.base;
    if (!memory || !hd_heap_is_followed())
        return heddle_mpi_next(call);
    hd_heap_block block;
    uint32_t at = site_here();
    hd_block_ending ending = hd_block_end(memory, HD_BY_MPI, "MPI_Free_mem", at, &block);
    if (ending == HD_END_FOREIGN)
        return heddle_mpi_next(call);
    if (ending != HD_END_REFUSED)
        hd_freed_note(&block, at);
    if (ending != HD_END_SOUND)
        return 0;
    if (hd_heap_fill)
        hd_fill_freed(&block);
    /* MPI is about to free it, so it must be one of malloc's again. */
    if (block.family == HD_BY_MPI_MALLOC)
        hd_block_begin(memory, block.size, block.size, HD_BY_MALLOC, HD_SITE_UNCOUNTED);
    return call_mpi(call);
}

static bool start(heddle_mpi_setup *setup)
{
    setup->wrappers[HEDDLE_MPI_Alloc_mem] = on_alloc;
    setup->wrappers[HEDDLE_MPI_Free_mem] = on_free;
    return hd_check_on(HD_CHECK_MEM | HD_CHECK_MEMINIT);
}

const hd_mpi_tool hd_tool_alloc_mem = {.name = "alloc_mem", .start = start};
