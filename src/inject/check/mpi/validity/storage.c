#include "inject/check/mpi/validity/storage.h"

#include "core/base/hash.h"
#include "core/format/mpi_checks.h"
#include "core/memory/map.h"
#include "core/unwind/modules.h"
#include "inject/check/heap/lookup.h"
#include "inject/check/mpi/mismatch.h"
#include "inject/mpi/entry/place.h"
#include "inject/runtime/process.h"
#include "inject/sample/path.h"

#include <inttypes.h>

#define RECORDS_MAX 4096
#define RECENT 512
/* Static data is looked for this far beyond the code of the module that calls. */
#define DATA_REACH (64 << 20)

static heddle_spinlock lock;
static hd_table records;
static hd_map known = HD_MAP_OF(hd_buffer_record *);
static _Atomic uint64_t recent[RECENT];

void hd_storage_start(void)
{
    hd_table_init(&records, hd_process_segment(), HD_KIND_MPI_BUFFER, HD_OWNER_PROCESS,
                  sizeof(hd_buffer_record), RECORDS_MAX);
}

static bool place_on_stack(hd_thread *self, uintptr_t address, hd_buffer_record *record)
{
    hd_walk walk;
    if (!hd_thread_walk(self, UINT32_MAX, &walk))
        return false;
    for (uint32_t i = 0; i + 1 < walk.depth; i++) {
        uintptr_t cfa = walk.frames[i].cfa, stack_pointer = walk.frames[i + 1].cfa;
        if (address >= stack_pointer && address < cfa) {
            record->frame = walk.frames[i].frame;
            record->offset = (int64_t)(address - cfa);
            record->frame_bytes = cfa - stack_pointer;
        }
    }
    hd_thread_return_tracer(self);
    return record->frame_bytes;
}

static bool place_in_module(const heddle_mpi_call *call, uintptr_t address,
                            hd_buffer_record *record)
{
    const hd_module *module = hd_module_find(call->site);
    if (!module || address < module->start || address >= module->end + DATA_REACH)
        return false;
    record->frame = hd_mpi_site_frame(call->site);
    record->offset = (int64_t)(address - module->bias);
    return true;
}

static hd_number_class class_of(hd_basic basic)
{
    hd_basic_group group = hd_basic_group_of(basic);
    if (group == HD_GROUP_C_INTEGER)
        return hd_basic_name(basic)[sizeof "MPI"] == 'U' ? HD_NUMBER_UNSIGNED : HD_NUMBER_SIGNED;
    return group == HD_GROUP_INTEGER ? HD_NUMBER_SIGNED
           : group == HD_GROUP_REAL  ? HD_NUMBER_REAL
                                     : HD_NUMBER_OTHER;
}

static void keep(hd_buffer_record *fresh, const char *parameter, hd_signature one, uint64_t bytes)
{
    uint64_t key = hd_hash_pair(hd_hash_pair(fresh->path, (uint64_t)fresh->offset), one.basic);
    hd_mpi_acquire(&lock);
    hd_buffer_record **place = known.count < RECORDS_MAX ? hd_map_reach(&known, key) : NULL;
    if (place && !*place && (*place = hd_table_append(&records, 1, NULL))) {
        hd_process_describe_module(fresh->frame);
        fresh->parameter = hd_process_text(parameter);
        fresh->basic = hd_process_text(hd_basic_name(one.basic));
        fresh->number_class = class_of(one.basic);
        fresh->element_bytes = (uint8_t)(one.bytes / one.elements);
        **place = *fresh;
    }
    if (place && *place)
        (*place)->bytes = HD_MAX((*place)->bytes, bytes);
    hd_mpi_release(&lock);
}

static void note_variable(const heddle_mpi_call *call, int position, hd_mpi_part part,
                          hd_layout_bounds bounds)
{
    hd_thread *self = hd_thread_self;
    uintptr_t address = (uintptr_t)part.address;
    uint64_t use = hd_hash_pair(hd_hash_pair(call->site, address),
                                (uint64_t)bounds.high << 8 | part.layout->signature.basic);
    if (!self || known.count >= RECORDS_MAX || recent[use % RECENT] == use)
        return;
    recent[use % RECENT] = use;
    hd_buffer_record record = {0};
    bool on_stack = address >= self->stack.low && address < self->stack.high;
    if (on_stack ? !place_on_stack(self, address, &record)
                 : !place_in_module(call, address, &record))
        return;
    record.path = hd_call_path();
    keep(&record, hd_mpi_parameter(call->description, position)->name, part.layout->signature,
         (uint64_t)bounds.high);
}

bool hd_storage_holds(const heddle_mpi_call *call, int position, hd_mpi_part part, bool is_whole)
{
    /* A type with gaps may reach from one object to another, as by MPI_Get_address. */
    bool regular =
        hd_layout_is_dense(part.layout, 1) && !part.layout->first && part.layout->extent > 0;
    hd_layout_bounds bounds = hd_layout_bounds_of(part.layout, part.count);
    uintptr_t start = call->args.words[position];
    int64_t reach = (int64_t)((uintptr_t)part.address - start) + bounds.high;
    size_t size = 0;
    hd_node_id made = HD_NODE_ROOT;
    if (!regular)
        return true;
    if (!hd_heap_block_at((const void *)start, &size, &made)) {
        if (is_whole)
            note_variable(call, position, part, bounds);
        return true;
    }
    /* Displacements may lead to other blocks, so a part counts only if it starts in this one. */
    bool overruns = (uintptr_t)part.address - start < size && reach > (int64_t)size;
    if (overruns)
        hd_mismatch_at(
            hd_call_path(), (hd_related){.message = "allocated here", .path = made}, "buffer-size",
            "The buffer `%s` covers %" PRId64 " bytes, but its block of the heap has only %zu.",
            hd_mpi_parameter(call->description, position)->name, reach, size);
    return !overruns;
}
