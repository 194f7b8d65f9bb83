#include "inject/check/mpi/mismatch.h"

#include "core/base/hash.h"
#include "core/unwind/modules.h"
#include "inject/mpi/entry/place.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/process.h"
#include "inject/runtime/thread.h"
#include "inject/sample/path.h"

#include <string.h>

_Thread_local unsigned hd_mismatches;

static uint64_t name_of(const hd_module *module)
{
    return module->build_id_size ? hd_hash_bytes(0, module->build_id, module->build_id_size)
                                 : hd_hash_bytes(0, module->path, strlen(module->path));
}

hd_remote_call hd_remote_call_of(const heddle_mpi_call *call)
{
    hd_remote_call remote = {.rank = HD_NO_RANK, .function = call->function};
    if (!hd_process_is_measured())
        return remote;
    hd_frame frame = hd_mpi_site_frame(call->site);
    const hd_module *module = hd_module_by_id(hd_frame_module(frame));
    remote.rank = hd_process_header()->rank;
    remote.module = module ? name_of(module) : 0;
    remote.offset = hd_frame_offset(frame);
    return remote;
}

hd_related hd_remote_call_related(const hd_remote_call *remote, const char *message)
{
    hd_related related = {message, HD_NODE_ROOT, true, remote->rank, 0};
    const hd_module *module;
    for (uint32_t id = 1; hd_process_is_measured() && (module = hd_module_by_id(id)); id++) {
        if (name_of(module) != remote->module)
            continue;
        hd_frame site = hd_frame_make(id, remote->offset);
        hd_process_describe_module(site);
        related.path =
            hd_tree_child(hd_process_tree(), hd_tree_child(hd_process_tree(), HD_NODE_ROOT, site),
                          hd_frame_of_kind(HD_FRAME_MPI, remote->function, 0));
    }
    return related;
}

hd_node_id hd_call_path(void)
{
    return hd_thread_self ? hd_path_here(hd_thread_self) : HD_NODE_ROOT;
}

void hd_mismatch_at(hd_node_id path, hd_related related, const char *rule, const char *format, ...)
{
    hd_fault fault = {
        .kind = HD_FAULT_MPI_MISMATCH, .rule = rule, .path = path, .related = {related}};
    va_list values;
    va_start(values, format);
    hd_fault_add_list(&fault, format, values);
    va_end(values);
    hd_mismatches++;
    /* MPI may have the process killed next, on a host where nothing would save its segment. */
    static atomic_flag saved;
    if (hd_process_is_measured() && !atomic_flag_test_and_set(&saved))
        hd_checkpointer_save();
}
