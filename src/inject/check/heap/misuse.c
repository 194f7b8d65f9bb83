#include "inject/check/heap/misuse.h"

#include "core/base/string_builder.h"
#include "core/os/peek.h"
#include "inject/check/faults.h"
#include "inject/check/heap/allocator.h"
#include "inject/check/heap/freed.h"
#include "inject/check/heap/patterns.h"
#include "inject/check/heap/sites.h"
#include "inject/runtime/thread.h"

#define MESSAGE_BYTES 240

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

static void spell_bytes(hd_string_builder *words, size_t bytes)
{
    hd_append_decimal(words, bytes);
    hd_append(words, bytes == 1 ? " byte" : " bytes");
}

static void spell_block(hd_string_builder *words, const hd_heap_block *block)
{
    hd_append(words, "a block of ");
    spell_bytes(words, block->size);
    hd_append(words, " from ");
    hd_append(words, hd_family_maker(block->family));
}

static hd_string_builder begin(char *buffer, const char *function, const char *action)
{
    hd_string_builder words = hd_string_builder_start(buffer, MESSAGE_BYTES);
    hd_append(&words, function);
    hd_append(&words, action);
    return words;
}

/* Sites without a path are left out. */
static void record(const char *rule, const char *message, uint32_t at, uint32_t freed_at,
                   uint32_t made_at)
{
    hd_fault fault = {
        .kind = HD_FAULT_HEAP_MISUSE, .rule = rule, .message = message, .path = hd_site_path(at)};
    hd_related *related = fault.related;
    if (hd_site_path(freed_at) != HD_NODE_ROOT)
        *related++ = (hd_related){.message = "freed here", .path = hd_site_path(freed_at)};
    if (hd_site_path(made_at) != HD_NODE_ROOT)
        *related = (hd_related){.message = "allocated here", .path = hd_site_path(made_at)};
    if (hd_check_on(HD_CHECK_MEM))
        hd_fault_record_add(&fault);
}

void hd_misuse_mismatch(const hd_heap_block *block, const char *function, uint32_t at)
{
    char message[MESSAGE_BYTES];
    hd_string_builder words = begin(message, function, " is given ");
    spell_block(&words, block);
    hd_append(&words, ".\nRelease it with ");
    hd_append(&words, families[block->family].ender);
    hd_append(&words, ".");
    record("mismatched-free", message, at, HD_SITE_NO_PATH, block->site);
}

void hd_misuse_overrun(const hd_heap_block *block, uint64_t guard, const char *function,
                       uint32_t at)
{
    const uint64_t intact = HD_GUARD;
    size_t offset = 0;
    while (offset + 1 < sizeof guard &&
           ((uint8_t *)&guard)[offset] == ((const uint8_t *)&intact)[offset])
        offset++;
    char message[MESSAGE_BYTES];
    hd_string_builder words = begin(message, "Something wrote past the end of ", "");
    spell_block(&words, block);
    hd_append(&words, ", at offset ");
    hd_append_decimal(&words, block->size + offset);
    hd_append(&words, ".\nThe write was found at ");
    hd_append(&words, function ? function : "exit; this is where the block was allocated");
    hd_append(&words, ".");
    record("overrun", message, function ? at : block->site, HD_SITE_NO_PATH,
           function ? block->site : HD_SITE_NO_PATH);
}

static void report_inside(uintptr_t address, const hd_heap_block *block, const char *function,
                          uint32_t at)
{
    char message[MESSAGE_BYTES];
    hd_string_builder words = begin(message, function, " is given a pointer ");
    spell_bytes(&words, address - block->start);
    hd_append(&words, " into ");
    spell_block(&words, block);
    hd_append(&words, ".\nRelease the pointer that it returned, with ");
    hd_append(&words, families[block->family].ender);
    hd_append(&words, ".");
    record("invalid-free", message, at, HD_SITE_NO_PATH, block->site);
}

static void report_twice(const hd_freed *freed, const char *function, uint32_t at)
{
    char message[MESSAGE_BYTES];
    hd_string_builder words = begin(message, "Double free: ", function);
    hd_append(&words, " is given ");
    spell_block(&words, &freed->block);
    hd_append(&words, " that is already freed.");
    record("double-free", message, at, freed->freed_at, freed->block.site);
}

static bool report_invalid(const char *function, const char *what, uint32_t at)
{
    char message[MESSAGE_BYTES];
    hd_string_builder words = begin(message, function, " is given ");
    hd_append(&words, what);
    record("invalid-free", message, at, HD_SITE_NO_PATH, HD_SITE_NO_PATH);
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
        report_twice(&freed, function, at);
        return true;
    }
    if (is_on_a_stack(address))
        return report_invalid(function, "an address on the stack.", at);
    if (hd_blocks_find_around(address, &around)) {
        report_inside(address, &around, function, at);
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
