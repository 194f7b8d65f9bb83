#include "inject/check/heap/misuse.h"

#include "core/base/string_builder.h"
#include "core/os/peek.h"
#include "inject/check/faults.h"
#include "inject/check/heap/allocator.h"
#include "inject/check/heap/freed.h"
#include "inject/check/heap/patterns.h"
#include "inject/check/heap/sites.h"
#include "inject/runtime/thread.h"

static const struct {
    const char *maker, *ender;
} families[] = {[HD_BY_MALLOC] = {"malloc", "free"},
                [HD_BY_NEW] = {"new", "delete"},
                [HD_BY_NEW_ARRAY] = {"new[]", "delete[]"},
                [HD_BY_MPI] = {"MPI_Alloc_mem", "MPI_Free_mem"},
                [HD_BY_MPI_MALLOC] = {"MPI_Alloc_mem", "MPI_Free_mem"}};

const char *hd_family_maker(hd_family family)
{
    return families[family].maker;
}

typedef struct {
    char text[64];
} block_words;

static block_words in_words(const hd_heap_block *block)
{
    block_words words;
    hd_string_builder text = hd_string_builder_start(words.text, sizeof words.text);
    hd_append_format(&text, "a block of %zu %s from %s", block->size,
                     block->size == 1 ? "byte" : "bytes", hd_family_maker(block->family));
    return words;
}

/* Sites without a path are left out. */
__attribute__((format(printf, 5, 6))) static void
record(const char *rule, uint32_t at, uint32_t freed_at, uint32_t made_at, const char *format, ...)
{
    hd_fault fault = {.kind = HD_FAULT_HEAP_MISUSE, .rule = rule, .path = hd_site_path(at)};
    hd_related *related = fault.related;
    if (hd_site_path(freed_at) != HD_NODE_ROOT)
        *related++ = (hd_related){.message = "freed here", .path = hd_site_path(freed_at)};
    if (hd_site_path(made_at) != HD_NODE_ROOT)
        *related = (hd_related){.message = "allocated here", .path = hd_site_path(made_at)};
    va_list values;
    va_start(values, format);
    if (hd_check_on(HD_CHECK_MEM))
        hd_fault_add_list(&fault, format, values);
    va_end(values);
}

void hd_misuse_mismatch(const hd_heap_block *block, const char *function, uint32_t at)
{
    record("mismatched-free", at, HD_SITE_NO_PATH, block->site,
           "%s is given %s.\nRelease it with %s.", function, in_words(block).text,
           families[block->family].ender);
}

void hd_misuse_overrun(const hd_heap_block *block, uint64_t guard, const char *function,
                       uint32_t at)
{
    const uint64_t intact = HD_GUARD;
    size_t offset = 0;
    while (offset + 1 < sizeof guard &&
           ((uint8_t *)&guard)[offset] == ((const uint8_t *)&intact)[offset])
        offset++;
    record("overrun", function ? at : block->site, HD_SITE_NO_PATH,
           function ? block->site : HD_SITE_NO_PATH,
           "Something wrote past the end of %s, at offset %zu.\nThe write was found at %s.",
           in_words(block).text, block->size + offset,
           function ? function : "exit; this is where the block was allocated");
}

static bool report_invalid(const char *function, const char *what, uint32_t at)
{
    record("invalid-free", at, HD_SITE_NO_PATH, HD_SITE_NO_PATH, "%s is given %s", function, what);
    return true;
}

static bool is_on_a_stack(uintptr_t address)
{
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        const hd_thread *thread = hd_thread_at(number);
        /* The first thread's lower bound is only a limit, which other memory may lie within. */
        uintptr_t low = thread == hd_thread_self ? (uintptr_t)__builtin_frame_address(0)
                        : number > 0 && thread   ? thread->stack.low
                                                 : UINTPTR_MAX;
        if (thread && thread->phase == HD_THREAD_RUNNING && low >= thread->stack.low &&
            address >= low && address < thread->stack.high)
            return true;
    }
    return false;
}

bool hd_misuse_unknown(uintptr_t address, const char *function, bool of_mpi, uint32_t at)
{
    if (!hd_heap_is_followed() || !hd_check_on(HD_CHECK_MEM))
        return false;
    bool saw_all = of_mpi || (hd_next.is_libc && !hd_heap_is_partial);
    hd_freed freed;
    hd_heap_block around;
    bool was_freed = hd_freed_find(address, &freed) && freed.block.start == address;
    if (was_freed && (freed.is_held || saw_all)) {
        record("double-free", at, freed.freed_at, freed.block.site,
               "Double free: %s is given %s that is already freed.", function,
               in_words(&freed.block).text);
        return true;
    }
    if (is_on_a_stack(address))
        return report_invalid(function, "an address on the stack.", at);
    if (hd_blocks_find_around(address, &around)) {
        size_t offset = address - around.start;
        record(
            "invalid-free", at, HD_SITE_NO_PATH, around.site,
            "%s is given a pointer %zu %s into %s.\nRelease the pointer that it returned, with %s.",
            function, offset, offset == 1 ? "byte" : "bytes", in_words(&around).text,
            families[around.family].ender);
        return true;
    }
    /* A search that waited for the end of the process has proved nothing. */
    if (!hd_heap_is_followed())
        return false;
    if (!hd_peek_readable(address))
        return report_invalid(function, "an address that has no memory.", at);
    if (hd_library_around(address, NULL))
        return report_invalid(function, "the address of a static variable or constant.", at);
    if (saw_all || address % sizeof(void *))
        return report_invalid(function,
                              "a pointer that was never allocated, or was freed long before.", at);
    hd_heap_is_partial = true;
    return false;
}
