#include "host/loops/merge/addresses.h"

#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "core/metrics/list.h"
#include "host/symbols/build_id.h"

#include <string.h>

#define NO_MODULE G_MAXUINT
#define DEEPEST_LIBRARY_CALL 16

hd_addresses *hd_addresses_new(void)
{
    hd_addresses *addresses = g_new(hd_addresses, 1);
    *addresses = (hd_addresses){.modules = g_array_new(FALSE, FALSE, sizeof(hd_hot_module)),
                                .times = g_array_new(FALSE, FALSE, sizeof(hd_address_time)),
                                .registers = g_array_new(FALSE, FALSE, sizeof(hd_owned_registers)),
                                .module_numbers =
                                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                .time_places = hd_id_map_new(),
                                .texts = g_string_chunk_new(1 << 10)};
    return addresses;
}

void hd_addresses_free(hd_addresses *addresses)
{
    g_array_unref(addresses->modules);
    g_array_unref(addresses->times);
    g_array_unref(addresses->registers);
    g_hash_table_unref(addresses->module_numbers);
    hd_id_map_free(addresses->time_places);
    g_string_chunk_free(addresses->texts);
    g_free(addresses);
}

/* NO_MODULE for a runtime, an interpreter and the like, whose loops say nothing of the program's.
 */
static guint number_module(hd_addresses *addresses, const char *path,
                           const hd_module_record *record)
{
    hd_code_class code_class = hd_classify_module(path);
    bool is_standard = code_class & (HD_CLASSES_STANDARD | HD_CLASS_FORTRAN) ||
                       hd_library_is_maths(hd_file_name(path));
    if (!*path || !(is_standard || code_class & (HD_CLASS_USER | HD_CLASS_OTHER)))
        return NO_MODULE;
    uint32_t id_size = MIN(record->build_id_size, HD_BUILD_ID_MAX);
    g_autofree char *id = hd_build_id_text(record->build_id, id_size);
    g_autofree char *name = g_strconcat(id, " ", path, NULL);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(addresses->module_numbers, name));
    if (number || addresses->modules->len + 1 >= HD_MODULE_LIMIT)
        return number ? number : NO_MODULE;
    hd_hot_module module = {.key = {.kind = HD_FRAME_NATIVE,
                                    .name = "",
                                    .file = "",
                                    .module = g_string_chunk_insert(addresses->texts, path),
                                    .build_id_size = id_size},
                            .is_standard = is_standard};
    memcpy(module.key.build_id, record->build_id, id_size);
    number = g_array_append_val(addresses->modules, module)->len;
    g_hash_table_insert(addresses->module_numbers, g_steal_pointer(&name),
                        GUINT_TO_POINTER(number));
    return number;
}

static void add_time(hd_addresses *addresses, const hd_address_time *more)
{
    guint place =
        hd_id_map_add(addresses->time_places, more->frame, more->call, addresses->times->len + 1);
    if (place > addresses->times->len)
        g_array_append_vals(addresses->times, &(hd_address_time){more->frame, more->call, 0, 0}, 1);
    hd_address_time *sum = &g_array_index(addresses->times, hd_address_time, place - 1);
    sum->time_ns += more->time_ns;
    sum->user_ns += more->user_ns;
}

typedef struct {
    hd_addresses *addresses;
    hd_segment_image *image;
    hd_records nodes, modules;
    guint *numbers; /* by the process's module id; 0 until needed */
} process_view;

/* 0 for a frame whose code is not followed. */
static hd_frame frame_of(const process_view *view, hd_node_id node)
{
    hd_frame frame =
        node < view->nodes.count ? ((const hd_node_record *)view->nodes.records)[node].frame : 0;
    uint32_t id = hd_frame_module(frame);
    if (id == HD_MODULE_NONE || id >= MIN(view->modules.count, HD_MODULE_LIMIT))
        return 0;
    const hd_module_record *record = (const hd_module_record *)view->modules.records + id;
    if (!view->numbers[id])
        view->numbers[id] = number_module(view->addresses,
                                          hd_segment_image_text(view->image, record->path), record);
    return view->numbers[id] == NO_MODULE
               ? 0
               : hd_frame_make(view->numbers[id], hd_frame_offset(frame));
}

static hd_frame call_above(const process_view *view, hd_node_id node)
{
    for (int depth = 0; depth < DEEPEST_LIBRARY_CALL && node < view->nodes.count; depth++) {
        node = ((const hd_node_record *)view->nodes.records)[node].parent;
        hd_frame frame = frame_of(view, node);
        if (!frame || !hd_module_of_frame(view->addresses, frame)->is_standard)
            return frame;
    }
    return 0;
}

void hd_addresses_add(hd_addresses *addresses, const hd_merge *merge,
                      const hd_merged_process *merged)
{
    hd_segment_image *image = merged->image;
    hd_records modules =
        hd_segment_image_table(image, HD_KIND_MODULE, HD_OWNER_PROCESS, sizeof(hd_module_record));
    g_autofree guint *numbers = g_new0(guint, modules.count + 1);
    process_view view = {
        addresses, image,
        hd_segment_image_table(image, HD_KIND_NODE, HD_OWNER_PROCESS, sizeof(hd_node_record)),
        modules, numbers};
    hd_metric_id kernel = hd_metrics_find(merge->job->metrics, hd_metric_kernel.name);
    for (uint32_t thread = 0; thread < merged->threads->len; thread++) {
        const hd_costs *costs = g_array_index(merged->threads, hd_thread_profile, thread).costs;
        hd_records totals =
            hd_segment_image_table(image, HD_KIND_TOTAL, thread, sizeof(hd_total_record));
        for (guint i = 0; i < MIN(costs->len, totals.count); i++) {
            const hd_cost *cost = hd_cost_at(costs, i);
            if (cost->state != HD_STATE_WORK || !cost->path || !cost->time_ns)
                continue;
            addresses->work_ns += cost->time_ns;
            hd_node_id node = ((const hd_total_record *)totals.records)[i].physical;
            hd_frame frame = frame_of(&view, node);
            uint64_t kernel_ns = kernel < costs->width ? hd_cost_values(cost)[kernel] : 0;
            if (frame)
                add_time(addresses,
                         &(hd_address_time){frame, call_above(&view, node), cost->time_ns,
                                            cost->cpu_ns - MIN(kernel_ns, cost->cpu_ns)});
        }
    }
}

static void put_module(GByteArray *bytes, const char *path, const uint8_t *build_id,
                       uint32_t id_size)
{
    hd_module_record record = {.build_id_size = MIN(id_size, HD_BUILD_ID_MAX)};
    memcpy(record.build_id, build_id, record.build_id_size);
    hd_buffer_put_text(bytes, path);
    HD_BUFFER_PUT(bytes, record);
}

static guint take_module(hd_addresses *addresses, hd_buffer *buffer)
{
    const char *path = hd_buffer_take_text(buffer);
    return number_module(addresses, path, HD_BUFFER_TAKE(buffer, hd_module_record));
}

void hd_addresses_put(const hd_addresses *addresses, GByteArray *bytes)
{
    hd_buffer_put_number(bytes, addresses->work_ns);
    hd_buffer_put_number(bytes, addresses->modules->len);
    for (guint i = 0; i < addresses->modules->len; i++) {
        const hd_frame_key *key = &g_array_index(addresses->modules, hd_hot_module, i).key;
        put_module(bytes, key->module, key->build_id, key->build_id_size);
    }
    hd_buffer_put_block(bytes, addresses->times->data,
                        addresses->times->len * sizeof(hd_address_time));
}

static hd_frame renumbered(const guint *numbers, hd_frame frame)
{
    guint number = numbers[hd_frame_module(frame)];
    return number == NO_MODULE ? 0 : hd_frame_make(number, hd_frame_offset(frame));
}

void hd_addresses_take(hd_addresses *addresses, hd_buffer *buffer)
{
    addresses->work_ns += hd_buffer_take_number(buffer);
    uint64_t count = hd_buffer_take_number(buffer);
    g_autofree guint *numbers = g_new0(guint, count + 1);
    for (uint64_t i = 1; i <= count; i++)
        numbers[i] = take_module(addresses, buffer);
    for (hd_buffer times = hd_buffer_take_block(buffer); hd_buffer_size(&times);) {
        hd_address_time more = *HD_BUFFER_TAKE(&times, hd_address_time);
        more.frame = renumbered(numbers, more.frame);
        more.call = renumbered(numbers, more.call);
        if (more.frame)
            add_time(addresses, &more);
    }
}

void hd_addresses_note_registers(const hd_merged_process *merged)
{
    hd_segment_image *image = merged->image;
    hd_records modules =
        hd_segment_image_table(image, HD_KIND_MODULE, HD_OWNER_PROCESS, sizeof(hd_module_record));
    uint32_t last_id = HD_MODULE_NONE;
    for (uint32_t thread = 0; thread < MIN(merged->threads->len, HD_REGISTER_SAMPLED_THREADS);
         thread++) {
        hd_records samples = hd_segment_image_table(image, HD_KIND_REGISTER_SAMPLE, thread,
                                                    sizeof(hd_register_sample_record));
        for (uint32_t i = 0; i < MIN(samples.count, HD_REGISTER_SAMPLES); i++) {
            hd_owned_registers own = {((const hd_register_sample_record *)samples.records)[i], 0,
                                      thread};
            uint32_t id = hd_frame_module(own.record.frame);
            if (id == HD_MODULE_NONE || id >= modules.count)
                continue;
            const hd_module_record *module = (const hd_module_record *)modules.records + id;
            HD_BUFFER_PUT(merged->note, own);
            if (id != last_id)
                put_module(merged->note, hd_segment_image_text(image, module->path),
                           module->build_id, module->build_id_size);
            last_id = id;
        }
    }
}

void hd_addresses_collect_registers(hd_addresses *addresses, uint32_t process, hd_buffer *note)
{
    uint32_t last_id = HD_MODULE_NONE;
    guint number = NO_MODULE;
    while (hd_buffer_size(note)) {
        hd_owned_registers own = *HD_BUFFER_TAKE(note, hd_owned_registers);
        if (hd_frame_module(own.record.frame) != last_id)
            number = take_module(addresses, note);
        last_id = hd_frame_module(own.record.frame);
        own.process = process;
        own.record.frame = hd_frame_make(number, hd_frame_offset(own.record.frame));
        if (number != NO_MODULE)
            g_array_append_val(addresses->registers, own);
    }
}

static int compare_frames(const hd_addresses *addresses, hd_frame first, hd_frame second)
{
    if (!first || !second || hd_frame_module(first) == hd_frame_module(second))
        return (first > second) - (first < second);
    const hd_frame_key *one = &hd_module_of_frame(addresses, first)->key;
    const hd_frame_key *other = &hd_module_of_frame(addresses, second)->key;
    int order = strcmp(one->module, other->module);
    return order ? order : memcmp(one->build_id, other->build_id, sizeof one->build_id);
}

static int by_address(const void *a, const void *b, void *addresses)
{
    const hd_address_time *first = a, *second = b;
    int order = compare_frames(addresses, first->frame, second->frame);
    return order ? order : compare_frames(addresses, first->call, second->call);
}

void hd_addresses_sort(hd_addresses *addresses)
{
    g_array_sort_with_data(addresses->times, by_address, addresses);
}
