#include "inject/check/heap/leaks/leaks.h"

#include "core/os/memory.h"
#include "inject/check/faults.h"
#include "inject/check/heap/leaks/frozen.h"
#include "inject/check/heap/leaks/mappings.h"
#include "inject/check/heap/leaks/roots.h"
#include "inject/check/heap/misuse.h"
#include "inject/check/heap/patterns.h"
#include "inject/check/heap/sites.h"
#include "inject/runtime/process.h"
#include "inject/sample/metrics.h"
#include "inject/sample/path.h"

#include <string.h>

/* A range is read a piece at a time, so an array of pointers does not fill the list of work. */
#define PIECE_BYTES (64 << 10)
#define FIRST_WORK_CAPACITY 16384

typedef struct {
    uint64_t blocks, bytes;
} amount;

typedef struct {
    amount direct;
    amount held; /* of any site: the blocks that only its lost ones point to */
    uint64_t lost_bytes, reachable_bytes;
    hd_family family;
} site_totals;

typedef struct {
    uintptr_t start, end;
    bool is_surely_there;
    bool is_mpis; /* MPI keeps a list of what MPI_Alloc_mem returned, which holds nothing alive */
} task;

static struct {
    task *work;
    size_t work_count, work_capacity;
    bool failed;
    hd_mark sought, mark; /* blocks that are found change from one to the other */
    amount found;
    uintptr_t lost_root; /* the block being searched from, which a cycle leads back to */
    site_totals *totals;
    uint32_t sites;
} search;

static void add(amount *sum, amount more)
{
    sum->blocks += more.blocks;
    sum->bytes += more.bytes;
}

static bool is_counted(const hd_heap_block *block)
{
    return block->site != HD_SITE_UNCOUNTED && block->site < search.sites &&
           !hd_site_is_inherited(block->site);
}

static bool is_programs(const hd_heap_block *block)
{
    return is_counted(block) && !hd_site_at(block->site)->is_runtimes;
}

static void push(task next)
{
    next.start = (next.start + sizeof(void *) - 1) & -sizeof(void *);
    next.end &= -sizeof(void *);
    if (next.start >= next.end)
        return;
    if (search.work_count == search.work_capacity) {
        size_t capacity = HD_MAX(2 * search.work_capacity, FIRST_WORK_CAPACITY);
        task *grown = hd_os_map(capacity * sizeof *grown);
        if (!grown) {
            search.failed = true;
            return;
        }
        if (search.work) {
            memcpy(grown, search.work, search.work_count * sizeof *grown);
            hd_os_unmap(search.work, search.work_capacity * sizeof *grown);
        }
        search.work = grown;
        search.work_capacity = capacity;
    }
    search.work[search.work_count++] = next;
}

/* Small blocks are read directly. Any other memory may be protected, or unmapped by a thread. */
static bool is_surely_there(const hd_heap_block *block)
{
    return block->size < HD_PEEK_PAGE && !hd_family_is_mpi(block->family);
}

static void push_block(const hd_heap_block *block)
{
    push((task){block->start, block->start + block->size, is_surely_there(block),
                block->site == HD_SITE_UNCOUNTED});
}

static void follow(const uintptr_t *words, size_t bytes, bool is_mpis)
{
    for (const uintptr_t *word = words; word < words + bytes / sizeof *word; word++) {
        hd_frozen_block found;
        if (hd_region_of(*word) && hd_frozen_around(*word, &found) &&
            hd_mark_of(&found) == search.sought && found.block.start != search.lost_root &&
            !(is_mpis && hd_family_is_mpi(found.block.family))) {
            hd_mark_set(&found, search.mark);
            if (is_programs(&found.block))
                add(&search.found, (amount){1, found.block.size});
            push_block(&found.block);
        }
    }
}

static void follow_carefully(hd_address_range piece, bool is_mpis)
{
    static uintptr_t copy[PIECE_BYTES / sizeof(uintptr_t)];
    if (hd_peek_copy(copy, piece.start, piece.end - piece.start)) {
        follow(copy, piece.end - piece.start, is_mpis);
        return;
    }
    for (uintptr_t start = piece.start, stop; start < piece.end; start = stop) {
        stop = HD_MIN((start | (HD_PEEK_PAGE - 1)) + 1, piece.end);
        if (hd_peek_copy(copy, start, stop - start))
            follow(copy, stop - start, is_mpis);
    }
}

static void finish_work(void)
{
    while (search.work_count > 0) {
        task next = search.work[--search.work_count];
        hd_address_range piece = {next.start, next.end};
        if (next.is_surely_there) {
            follow((const uintptr_t *)next.start, next.end - next.start, next.is_mpis);
            continue;
        }
        if (next.end - next.start > PIECE_BYTES && !hd_roots_saw_swap)
            piece = hd_resident_part(piece);
        next.start = piece.end = HD_MIN(piece.end, piece.start + PIECE_BYTES);
        push(next);
        follow_carefully(piece, next.is_mpis);
    }
}

static void reach_from(hd_address_range root)
{
    push((task){.start = root.start, .end = root.end});
    finish_work();
}

static void spare_if_in_use(const hd_frozen_block *found)
{
    uint32_t site = found->block.site;
    if (hd_mark_of(found) == HD_MARK_LOST && hd_site_path(site) != HD_NODE_ROOT &&
        hd_roots_thread_is_opaque(hd_site_at(site)->thread)) {
        hd_mark_set(found, HD_MARK_REACHED);
        push_block(&found->block);
        finish_work();
    }
}

static void search_from_lost(const hd_frozen_block *found)
{
    if (hd_mark_of(found) != HD_MARK_LOST || !is_programs(&found->block))
        return;
    search.lost_root = found->block.start;
    search.found = (amount){0};
    push_block(&found->block);
    finish_work();
    if (search.mark == HD_MARK_CLAIMED)
        add(&search.totals[found->block.site].held, search.found);
}

static void check_guard(const hd_heap_block *block)
{
    uint64_t guard = HD_GUARD;
    if (is_surely_there(block))
        guard = *hd_guard_of(block);
    else if (!hd_peek_copy(&guard, (uintptr_t)hd_guard_of(block), sizeof guard))
        return;
    if (guard != HD_GUARD)
        hd_misuse_overrun(block, guard, NULL, HD_SITE_NO_PATH);
}

static void tally(const hd_frozen_block *found)
{
    const hd_heap_block *block = &found->block;
    if (!is_counted(block))
        return;
    /* MPI_Finalize may have given that memory to another use. */
    if (!hd_family_is_mpi(block->family))
        check_guard(block);
    site_totals *totals = &search.totals[block->site];
    *(hd_mark_of(found) == HD_MARK_REACHED ? &totals->reachable_bytes : &totals->lost_bytes) +=
        block->size;
    if (hd_mark_of(found) == HD_MARK_LOST)
        add(&totals->direct, (amount){1, block->size});
    totals->family = block->family;
}

static void report(uint32_t site, const site_totals *totals)
{
    const hd_site_record *record = hd_site_at(site);
    hd_node_id path =
        site == HD_SITE_NO_PATH ? hd_path_marker(HD_NODE_ROOT, HD_MARKER_NO_PATH) : record->path;
    hd_metric_add(&hd_metric_reachable, path, totals->reachable_bytes);
    hd_metric_add(record->is_runtimes ? &hd_metric_runtime_leaked : &hd_metric_leaked, path,
                  totals->lost_bytes);
    if (!totals->direct.blocks || record->is_runtimes)
        return;
    hd_fault leak = {.kind = HD_FAULT_LEAK,
                     .rule = "leak",
                     .path = path,
                     .counted = "block",
                     .count = totals->direct.blocks + totals->held.blocks,
                     .bytes = totals->direct.bytes + totals->held.bytes,
                     .is_lone_leak = totals->direct.blocks == 1};
    hd_fault_add(&leak, "Leak: memory from %s is never freed, and nothing points to it.%s",
                 hd_family_maker(totals->family),
                 totals->held.blocks
                     ? "\nThat includes the blocks that only it points to; see --metric leaked."
                     : "");
}

HD_NOINLINE static bool search_below(uintptr_t caller)
{
    search.sites = hd_site_count();
    search.totals = hd_os_map(search.sites * sizeof *search.totals);
    search.sought = HD_MARK_LOST;
    search.mark = HD_MARK_REACHED;
    if (!search.totals || !hd_roots_each(caller, reach_from))
        return false;
    hd_frozen_each(spare_if_in_use);
    search.mark = HD_MARK_LOST_INDIRECTLY;
    hd_frozen_each(search_from_lost);
    search.sought = HD_MARK_LOST_INDIRECTLY;
    search.mark = HD_MARK_CLAIMED;
    hd_frozen_each(search_from_lost);
    if (search.failed)
        return false;
    hd_frozen_each(tally);
    for (uint32_t site = 0; site < search.sites; site++) {
        if (search.totals[site].family)
            report(site, &search.totals[site]);
    }
    return true;
}

void hd_leaks_search(void)
{
    hd_registers registers = {0};
    hd_registers_here(&registers);
    if (!hd_freeze_blocks())
        return;
    if (!search_below((uintptr_t)&registers))
        HD_NOTICE("a process could not be searched for leaks.\n"
                  "That needs /proc, a free descriptor and some memory at its exit.");
    hd_heap = HD_HEAP_OFF;
    hd_heap_busy = false;
}
