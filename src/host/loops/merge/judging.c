#include "host/loops/merge/judging.h"

#include "host/loops/decode/mix.h"
#include "host/loops/decode/operands.h"
#include "host/loops/decode/pattern.h"
#include "host/loops/merge/listing.h"
#include "host/loops/merge/source_place.h"

/* Of all work, for a loop with those nested in it. */
#define LEAST_SHARE 0.001
#define MOST_LOOPS 256
#define LINELESS_RUN 8

/* What each of a function's register samples showed, as the instruction at which it did. */
typedef struct {
    guint *denormal, *sharing;
} marks;

typedef struct {
    hd_symboliser *symboliser;
    const hd_paths *paths;
    const hd_addresses *addresses;
    hd_hot_codes codes;
    hd_loops *loops;
    marks *seen;            /* by hot function */
    hd_id_map *loop_places; /* a function's code and its graph's loop, to an index plus one */
} judge;

static hd_hot_code *code_at(const judge *self, guint function)
{
    return self->codes.hot->pdata[function];
}

static const hd_sampled_registers *sample_at(const hd_hot_code *code, guint index)
{
    return &g_array_index(code->samples, hd_sampled_registers, index);
}

/* Clang gives no line to a load that it has moved, so that takes the line of what follows. */
static hd_id site_of(const judge *self, const hd_hot_code *code, guint instruction)
{
    hd_id first = 0;
    for (int tries = 0; tries < LINELESS_RUN && instruction != HD_NO_INSTRUCTION; tries++) {
        uint64_t address = hd_flow_instruction(code->graph, instruction)->address;
        hd_id site = hd_sites_at(self->symboliser, code->key, address).innermost;
        if (hd_paths_site(self->paths, site)->line)
            return site;
        first = first ? first : site;
        instruction = hd_flow_neighbour(code->graph, instruction, 1);
    }
    return first;
}

static void gather_evidence(judge *self)
{
    g_autoptr(GArray) writes = g_array_new(FALSE, FALSE, sizeof(hd_sampled_write));
    for (guint function = 0; function < self->codes.hot->len; function++) {
        const hd_hot_code *code = code_at(self, function);
        marks *seen = &self->seen[function];
        *seen = (marks){g_new(guint, code->samples->len), g_new(guint, code->samples->len)};
        for (guint i = 0; code->graph && i < code->samples->len; i++) {
            seen->denormal[i] = hd_denormal_near(code->graph, sample_at(code, i));
            seen->sharing[i] = HD_NO_INSTRUCTION;
            hd_add_writes_near(code->graph, function, sample_at(code, i), writes);
        }
    }
    hd_mark_false_sharing(writes);
    for (guint i = 0; i < writes->len; i++) {
        const hd_sampled_write *write = &g_array_index(writes, hd_sampled_write, i);
        if (write->is_falsely_shared && self->seen[write->function].sharing)
            self->seen[write->function]
                .sharing[write->sample - sample_at(code_at(self, write->function), 0)] =
                write->instruction;
    }
}

static hd_symptom symptom_of(const judge *self, const hd_hot_code *code, const guint *instructions)
{
    g_autofree guint *counts = g_new0(guint, code->graph->instructions->len);
    hd_symptom seen = {0};
    guint commonest = 0;
    for (guint i = 0; i < code->samples->len; i++) {
        if (instructions[i] == HD_NO_INSTRUCTION)
            continue;
        seen.samples++;
        commonest = ++counts[instructions[i]] > counts[commonest] ? instructions[i] : commonest;
    }
    if (seen.samples) {
        seen.ns = (uint64_t)((double)code->user_ns * seen.samples / code->samples->len);
        seen.site = site_of(self, code, commonest);
    }
    return seen;
}

static void count_samples(const hd_hot_code *code, const marks *seen, guint number, hd_loop *loop)
{
    for (guint i = 0; i < code->samples->len; i++) {
        const hd_sampled_registers *sample = sample_at(code, i);
        if (hd_flow_loop_of(code->graph, sample->instruction) != number)
            continue;
        uint32_t bits = sample->vectors.widest_bits;
        loop->processor_bits = loop->register_samples++ ? MIN(loop->processor_bits, bits) : bits;
        loop->denormal_samples += seen->denormal[i] != HD_NO_INSTRUCTION;
        loop->sharing_samples += seen->sharing[i] != HD_NO_INSTRUCTION;
    }
}

/* Clang can give a loop's first load the line before the loop. */
static hd_id site_in_body(const judge *self, const hd_hot_code *code, guint instruction,
                          hd_id statement)
{
    const hd_site loop = *hd_paths_site(self->paths, statement);
    hd_id own = site_of(self, code, instruction);
    guint next = hd_flow_neighbour(code->graph, instruction, 1);
    if (next == HD_NO_INSTRUCTION || hd_paths_site(self->paths, own)->function != loop.function ||
        hd_paths_site(self->paths, own)->line >= loop.line)
        return own;
    hd_id after = site_of(self, code, next);
    return hd_paths_site(self->paths, after)->line > loop.line ? after : own;
}

static void add_loop(judge *self, guint function, guint number)
{
    const hd_hot_code *code = code_at(self, function);
    const hd_flow_graph *graph = code->graph;
    const hd_natural_loop *shape = hd_flow_loop(graph, number);
    guint hottest = hd_flow_block(graph, shape->header)->first;
    hd_loop loop = {.function = function,
                    .parent = hd_id_map_find(self->loop_places, (uintptr_t)code, shape->parent),
                    .depth = shape->depth,
                    .address = hd_flow_instruction(graph, hottest)->address};
    for (guint i = 0; i < graph->instructions->len; i++) {
        if (hd_flow_loop_of(graph, i) != number)
            continue;
        loop.user_ns += code->user_at[i];
        hottest = code->time_at[i] > code->time_at[hottest] ? i : hottest;
    }
    /* A tick lands after the slow instruction. */
    if (hd_flow_neighbour(graph, hottest, -1) != HD_NO_INSTRUCTION)
        hottest = hd_flow_neighbour(graph, hottest, -1);
    count_samples(code, &self->seen[function], number, &loop);
    loop.mix = hd_mix_of(graph, number, loop.processor_bits);
    if (!shape->has_children)
        loop.pattern = hd_pattern_of(graph, number, code->time_at, code->samples, &hottest);
    hd_place_loop(self->symboliser, self->paths, code, number, &loop);
    loop.hot_site = site_in_body(self, code, hottest, loop.site);
    g_array_append_val(self->loops->loops, loop);
    hd_id_map_add(self->loop_places, (uintptr_t)code, number, self->loops->loops->len);
}

static void add_loops(judge *self, guint function)
{
    const hd_hot_code *code = code_at(self, function);
    const hd_flow_graph *graph = code->graph;
    g_autofree uint64_t *nest_ns = g_new0(uint64_t, graph->loops->len);
    for (guint i = 0; i < graph->instructions->len; i++)
        nest_ns[hd_flow_loop_of(graph, i)] += code->time_at[i] + code->called_at[i];
    for (guint number = graph->loops->len - 1; number > 0; number--)
        nest_ns[hd_flow_loop(graph, number)->parent] += nest_ns[number];
    for (guint number = 1; number < graph->loops->len && self->loops->loops->len < MOST_LOOPS;
         number++) {
        if ((double)nest_ns[number] > LEAST_SHARE * (double)self->addresses->work_ns)
            add_loop(self, function, number);
    }
}

static void add_function(judge *self, guint index)
{
    const hd_hot_code *code = code_at(self, index);
    hd_site_pair sites = hd_sites_at(self->symboliser, code->key,
                                     code->hottest_ns ? code->hottest_address : code->key.offset);
    hd_hot_function function = {.site = sites.outermost,
                                .hot_site = sites.innermost,
                                .time_ns = code->time_ns,
                                .user_ns = code->user_ns};
    if (code->graph) {
        function.build =
            hd_build_of(code->graph, hd_symbol_file_producer(code->file, code->key.offset));
        function.denormal = symptom_of(self, code, self->seen[index].denormal);
        function.false_sharing = symptom_of(self, code, self->seen[index].sharing);
        add_loops(self, index);
    }
    g_array_append_val(self->loops->functions, function);
}

/* The time of a loop that is too slight to be kept goes to the one around it. */
static void add_times(judge *self)
{
    g_autoptr(hd_id_map) rows = hd_id_map_new();
    GArray *times = self->loops->times;
    for (guint i = 0; i < self->addresses->times->len; i++) {
        const hd_address_time *time = &g_array_index(self->addresses->times, hd_address_time, i);
        const hd_time_place *place = &self->codes.places[i];
        guint number = place->code ? hd_flow_loop_of(place->code->graph, place->instruction) : 0,
              loop = 0;
        while (number &&
               !(loop = hd_id_map_find(self->loop_places, (uintptr_t)place->code, number)))
            number = hd_flow_loop(place->code->graph, number)->parent;
        if (!loop)
            continue;
        hd_frame_key key =
            hd_key_of_frame(self->addresses, place->is_called ? time->call : time->frame);
        hd_id site = hd_sites_at(self->symboliser, key, key.offset).innermost;
        guint row = hd_id_map_add(rows, loop, site, times->len + 1);
        if (row > times->len)
            g_array_append_vals(times, &(hd_loop_time){.loop = loop - 1, .site = site}, 1);
        hd_loop_time *sum = &g_array_index(times, hd_loop_time, row - 1);
        *(place->is_called ? &sum->called_ns : &sum->own_ns) += time->time_ns;
    }
}

hd_loops *hd_judge_loops(hd_merge *merge, const hd_addresses *addresses)
{
    hd_symboliser *symboliser = hd_path_table_symboliser(hd_naming_path_table(merge->naming));
    g_auto(hd_hot_codes) codes = hd_find_hot_codes(addresses, symboliser);
    g_autofree marks *seen = g_new0(marks, codes.hot->len + 1);
    g_autoptr(hd_id_map) loop_places = hd_id_map_new();
    judge self = {symboliser, merge->job->paths, addresses, codes, hd_loops_new(),
                  seen,       loop_places};
    gather_evidence(&self);
    for (guint i = 0; i < codes.hot->len; i++)
        add_function(&self, i);
    add_times(&self);
    /* Instructions tell as much of a program as its source does. */
    if (merge->run->with_source)
        hd_list_instructions(merge, codes.hot, addresses->work_ns, self.loops);
    for (guint i = 0; i < codes.hot->len; i++) {
        g_free(seen[i].denormal);
        g_free(seen[i].sharing);
    }
    return self.loops;
}
