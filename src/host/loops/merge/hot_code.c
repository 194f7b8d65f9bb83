#include "host/loops/merge/hot_code.h"

#include "core/base/attributes.h"

#include <string.h>

/* Unoptimised C++ spreads its time over many small functions, so the share is low. */
#define LEAST_SHARE 0.002
#define LEAST_NS (3 * HD_MILLISECOND)
#define MOST_FUNCTIONS 64
#define LARGEST_FUNCTION_BYTES (256 << 10)
#define MOST_DECODED_BYTES (1 << 20)

typedef struct {
    const hd_addresses *addresses;
    hd_symboliser *symboliser;
    hd_hot_codes codes;
    hd_symbol_file **files; /* by module id, or NULL until needed */
    hd_id_map *numbers;     /* module id and start, to an index plus one */
    size_t decoded_bytes;
} finder;

static void free_code(void *data)
{
    hd_hot_code *code = data;
    g_clear_pointer(&code->graph, hd_flow_graph_free);
    g_clear_pointer(&code->samples, g_array_unref);
    g_free(code->time_at);
    g_free(code->user_at);
    g_free(code->called_at);
    g_free(code);
}

/* NULL for a standard library, and where the function's bounds are unknown. */
static hd_hot_code *code_at(finder *self, hd_frame frame)
{
    if (!frame || hd_module_of_frame(self->addresses, frame)->is_standard)
        return NULL;
    hd_frame_key key = hd_key_of_frame(self->addresses, frame);
    hd_symbol_file **file = &self->files[hd_frame_module(frame)];
    if (!*file)
        *file = hd_symboliser_file(self->symboliser, &key);
    hd_machine_code bytes;
    if (!hd_symbol_file_code(*file, key.offset, &bytes))
        return NULL;
    GPtrArray *all = self->codes.all;
    guint number = hd_id_map_add(self->numbers, hd_frame_module(frame), bytes.start, all->len + 1);
    key.offset = bytes.start;
    if (number > all->len)
        g_ptr_array_add(all, g_memdup2(&(hd_hot_code){.key = key, .file = *file, .code = bytes},
                                       sizeof(hd_hot_code)));
    return all->pdata[number - 1];
}

static int costliest_first(const void *a, const void *b)
{
    const hd_hot_code *first = *(hd_hot_code *const *)a, *second = *(hd_hot_code *const *)b;
    uint64_t one = first->time_ns + first->called_ns, other = second->time_ns + second->called_ns;
    return (one < other) - (one > other);
}

static void decode_hottest(finder *self)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_ptr_array_extend(order, self->codes.all, NULL, NULL);
    g_ptr_array_sort(order, costliest_first);
    double least_ns = MAX(LEAST_NS, LEAST_SHARE * (double)self->addresses->work_ns);
    for (guint i = 0; i < MIN(order->len, MOST_FUNCTIONS); i++) {
        hd_hot_code *code = order->pdata[i];
        if (code->is_hot || (double)(code->time_ns + code->called_ns) < least_ns)
            continue;
        code->is_hot = true;
        g_ptr_array_add(self->codes.hot, code);
        if (code->code.size > MIN(LARGEST_FUNCTION_BYTES, MOST_DECODED_BYTES - self->decoded_bytes))
            continue;
        self->decoded_bytes += code->code.size;
        code->graph = hd_flow_graph_new(&code->code);
    }
}

static const hd_address_time *time_at(const finder *self, guint index)
{
    return &g_array_index(self->addresses->times, hd_address_time, index);
}

/* A sample in the middle of an instruction shows that data has put the decoding out of step. */
static guint sampled_instruction(hd_hot_code *code, hd_frame frame)
{
    guint index =
        code && code->graph ? hd_flow_find(code->graph, hd_frame_offset(frame)) : HD_NO_INSTRUCTION;
    if (index == HD_NO_INSTRUCTION ||
        hd_flow_instruction(code->graph, index)->address == hd_frame_offset(frame))
        return index;
    return HD_NO_INSTRUCTION;
}

static bool counts_for_caller(const finder *self, const hd_address_time *time, hd_hot_code *code)
{
    guint index = code && code->graph ? hd_flow_find(code->graph, hd_frame_offset(time->frame))
                                      : HD_NO_INSTRUCTION;
    return hd_module_of_frame(self->addresses, time->frame)->is_standard ||
           (index != HD_NO_INSTRUCTION && hd_flow_loop_of(code->graph, index) == 0);
}

static void add_samples(finder *self)
{
    const GArray *registers = self->addresses->registers;
    for (guint i = 0; i < registers->len; i++) {
        const hd_owned_registers *own = &g_array_index(registers, hd_owned_registers, i);
        hd_hot_code *code = code_at(self, own->record.frame);
        hd_sampled_registers sample = {.instruction = sampled_instruction(code, own->record.frame),
                                       .process = own->process,
                                       .thread = own->thread,
                                       .time_ns = own->record.time_ns,
                                       .bias = own->record.pc - hd_frame_offset(own->record.frame),
                                       .vectors = own->record.vectors};
        memcpy(sample.values, own->record.values, sizeof sample.values);
        if (code && code->graph && sample.instruction == HD_NO_INSTRUCTION)
            g_clear_pointer(&code->graph, hd_flow_graph_free);
        if (!code || !code->graph)
            continue;
        g_array_append_val(code->samples, sample);
    }
}

static void place_time(hd_time_place *place, const hd_address_time *time, hd_hot_code *own,
                       hd_hot_code *caller)
{
    if (own && own->graph) {
        guint index = hd_flow_find(own->graph, hd_frame_offset(time->frame));
        own->time_at[index] += time->time_ns;
        own->user_at[index] += time->user_ns;
        *place = (hd_time_place){own, index, false};
    }
    if (caller && caller->graph) {
        guint index = hd_flow_find(caller->graph, hd_frame_offset(time->call));
        caller->called_at[index] += time->time_ns;
        *place = (hd_time_place){caller, index, true};
    }
}

hd_hot_codes hd_find_hot_codes(const hd_addresses *addresses, hd_symboliser *symboliser)
{
    guint count = addresses->times->len;
    g_autofree hd_symbol_file **files = g_new0(hd_symbol_file *, addresses->modules->len + 1);
    g_autofree hd_hot_code **owners = g_new0(hd_hot_code *, count + 1);
    g_autofree hd_hot_code **callers = g_new0(hd_hot_code *, count + 1);
    g_autoptr(hd_id_map) numbers = hd_id_map_new();
    finder self = {addresses,
                   symboliser,
                   {g_ptr_array_new_with_free_func(free_code), g_ptr_array_new(),
                    g_new0(hd_time_place, count + 1)},
                   files,
                   numbers,
                   0};
    for (guint i = 0; i < count; i++) {
        const hd_address_time *time = time_at(&self, i);
        hd_hot_code *code = owners[i] = code_at(&self, time->frame);
        if (!code)
            continue;
        code->time_ns += time->time_ns;
        code->user_ns += time->user_ns;
        if (time->time_ns > code->hottest_ns) {
            code->hottest_ns = time->time_ns;
            code->hottest_address = hd_frame_offset(time->frame);
        }
    }
    decode_hottest(&self);
    for (guint i = 0; i < count; i++) {
        const hd_address_time *time = time_at(&self, i);
        if (counts_for_caller(&self, time, owners[i]) && (callers[i] = code_at(&self, time->call)))
            callers[i]->called_ns += time->time_ns;
    }
    decode_hottest(&self);
    g_ptr_array_sort(self.codes.hot, costliest_first);
    for (guint i = 0; i < self.codes.hot->len; i++) {
        hd_hot_code *code = self.codes.hot->pdata[i];
        guint instructions = code->graph ? code->graph->instructions->len : 0;
        code->time_at = g_new0(uint64_t, instructions);
        code->user_at = g_new0(uint64_t, instructions);
        code->called_at = g_new0(uint64_t, instructions);
        code->samples = g_array_new(FALSE, FALSE, sizeof(hd_sampled_registers));
    }
    add_samples(&self);
    for (guint i = 0; i < count; i++)
        place_time(&self.codes.places[i], time_at(&self, i), owners[i], callers[i]);
    return self.codes;
}

void hd_hot_codes_clear(hd_hot_codes *codes)
{
    g_ptr_array_unref(codes->hot);
    g_ptr_array_unref(codes->all);
    g_free(codes->places);
}
