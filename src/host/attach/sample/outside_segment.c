#include "host/attach/sample/outside_segment.h"

#include "core/base/attributes.h"
#include "core/metrics/list.h"
#include "core/os/memory.h"
#include "core/tally/source_frame.h"
#include "core/tally/texts.h"
#include "core/tally/values.h"
#include "host/attach/read/target_module.h"

#include <string.h>

#define THREADS_MAX 16384
#define NOTICES_MAX 64
/* Address space only. A process that needs more has the rest counted as [other]. */
#define SEGMENT_BYTES (128 << 20)

struct hd_outside_segment {
    hd_segment segment;
    hd_table modules, notices, thread_records;
    hd_tree tree;
    hd_texts texts;
    hd_values values;
    GHashTable *module_ids; /* by path */
    GPtrArray *threads;     /* hd_outside_thread */
};

hd_outside_segment *hd_outside_segment_new(const hd_segment_header *identity)
{
    hd_outside_segment *self = g_new0(hd_outside_segment, 1);
    hd_segment *segment = &self->segment;
    *segment = (hd_segment){hd_os_map(SEGMENT_BYTES), SEGMENT_BYTES};
    if (!segment->header) {
        g_free(self);
        return NULL;
    }
    memcpy(segment->header, identity, sizeof *identity);
    hd_table_init(&self->modules, segment, HD_KIND_MODULE, HD_OWNER_PROCESS,
                  sizeof(hd_module_record), HD_MODULE_LIMIT);
    hd_table_init(&self->notices, segment, HD_KIND_NOTICE, HD_OWNER_PROCESS, sizeof(hd_text_id),
                  NOTICES_MAX);
    hd_table_init(&self->thread_records, segment, HD_KIND_THREAD, HD_OWNER_PROCESS,
                  sizeof(hd_thread_record), THREADS_MAX);
    hd_texts_init(&self->texts, segment);
    hd_tree_init(&self->tree, segment, HD_TREE_NODES_MAX);
    hd_values_init(&self->values, segment);
    self->module_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->threads = g_ptr_array_new_with_free_func(g_free);
    return self;
}

void hd_outside_segment_free(hd_outside_segment *self)
{
    if (!self)
        return;
    hd_os_unmap(self->segment.header, SEGMENT_BYTES);
    g_hash_table_unref(self->module_ids);
    g_ptr_array_unref(self->threads);
    g_free(self);
}

hd_segment_header *hd_outside_header(hd_outside_segment *self)
{
    return self->segment.header;
}

void hd_outside_notice(hd_outside_segment *self, const char *text)
{
    hd_text_id id = hd_texts_add(&self->texts, text);
    for (uint32_t i = 0; i < self->notices.count; i++) {
        if (*(hd_text_id *)hd_table_at(&self->notices, i) == id)
            return;
    }
    hd_text_id *notice = hd_table_append(&self->notices, 1, NULL);
    if (notice)
        *notice = id;
}

static uint32_t module_id(hd_outside_segment *self, const hd_target_module *module)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(self->module_ids, module->path));
    if (id)
        return id;
    id = g_hash_table_size(self->module_ids) + 1;
    hd_module_record *record = hd_table_reach(&self->modules, id);
    if (!record)
        return HD_MODULE_NONE;
    record->path = hd_texts_add(&self->texts, module->path);
    record->build_id_size = MIN(module->build_id->len, HD_BUILD_ID_MAX);
    if (record->build_id_size)
        memcpy(record->build_id, module->build_id->data, record->build_id_size);
    g_hash_table_insert(self->module_ids, g_strdup(module->path), GUINT_TO_POINTER(id));
    return id;
}

hd_frame hd_outside_native_frame(hd_outside_segment *self, const hd_target *target,
                                 hd_target_module *module, uint64_t address)
{
    if (!module)
        return hd_frame_make(HD_MODULE_NONE, address);
    hd_target_identify(target, module);
    return hd_frame_make(module_id(self, module), address - module->bias);
}

hd_frame hd_outside_python_frame(hd_outside_segment *self, const char *function, const char *file,
                                 uint32_t line)
{
    hd_frame frame =
        hd_source_frame(&self->tree, &self->texts, HD_FRAME_PYTHON, function, file, line);
    return frame ? frame : hd_marker_frame(HD_MARKER_OTHER);
}

hd_node_id hd_outside_child(hd_outside_segment *self, hd_node_id parent, hd_frame frame)
{
    return hd_tree_child(&self->tree, parent, frame);
}

static hd_outside_thread *add_thread(hd_outside_segment *self, uint64_t now_ns)
{
    uint32_t number = self->threads->len;
    g_autofree hd_outside_thread *thread = g_new0(hd_outside_thread, 1);
    thread->record = hd_table_reach(&self->thread_records, number);
    if (!thread->record || !hd_totals_init(&thread->totals, &self->segment, number, HD_TOTALS_MAX))
        return NULL;
    hd_bins_init(&thread->timeline, &self->segment, number, thread->record, now_ns);
    g_ptr_array_add(self->threads, thread);
    return g_steal_pointer(&thread);
}

hd_outside_thread *hd_outside_thread_begin(hd_outside_segment *self, int32_t tid, uint64_t now_ns)
{
    hd_outside_thread *thread = NULL;
    for (guint i = 1; !thread && i < self->threads->len; i++) {
        hd_outside_thread *earlier = self->threads->pdata[i];
        thread = earlier->record->flags == 0 ? earlier : NULL;
    }
    if (!thread && !(thread = add_thread(self, now_ns)))
        return NULL;
    thread->record->tid = tid;
    thread->record->flags = HD_THREAD_ALIVE;
    thread->record->started++;
    return thread;
}

void hd_outside_charge(hd_outside_segment *self, hd_outside_thread *thread, hd_outside_place place,
                       hd_outside_weight weight, uint64_t now_ns)
{
    uint32_t index =
        hd_totals_find(&thread->totals, &self->tree, place.path, place.physical, place.state);
    hd_total_record *total = hd_totals_at(&thread->totals, index);
    total->time_ns += weight.time_ns;
    total->cpu_ns += weight.cpu_ns;
    total->samples += weight.samples;
    uint64_t *kernel_ns = weight.kernel_ns ? hd_values_sampled(&self->values, &hd_metric_kernel,
                                                               &thread->totals, index)
                                           : NULL;
    if (kernel_ns)
        *kernel_ns += weight.kernel_ns;
    hd_bins_add(&thread->timeline, index, weight.time_ns, weight.cpu_ns, now_ns);
    thread->record->last_path = place.path;
    thread->record->last_state = place.state;
}
