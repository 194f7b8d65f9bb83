#include "host/loops/stored_loops.h"

#include "host/model/id_map.h"
#include "host/store/steps.h"

#define SYMPTOM(seen) HD_INT((seen).ns), HD_INT((seen).samples), HD_INT((seen).site)
#define DEEPEST_NEST 64

void hd_loops_write(hd_writer *writer, uint32_t step, const hd_loops *loops)
{
    HD_WRITE_ROW(writer, "loop_steps", HD_INT(step));
    for (guint i = 0; i < loops->functions->len; i++) {
        const hd_hot_function *function = hd_hot_function_at(loops, i);
        HD_WRITE_ROW(writer, "hot_functions", HD_INT(step), HD_INT(i), HD_INT(function->site),
                     HD_INT(function->hot_site), HD_INT(function->build), HD_INT(function->time_ns),
                     HD_INT(function->user_ns), SYMPTOM(function->denormal),
                     SYMPTOM(function->false_sharing));
    }
    for (guint i = 0; i < loops->loops->len; i++) {
        const hd_loop *loop = hd_loop_at(loops, i);
        const hd_mix *mix = &loop->mix;
        const hd_pattern *pattern = &loop->pattern;
        HD_WRITE_ROW(
            writer, "loops", HD_INT(step), HD_INT(i), HD_INT(loop->function), HD_INT(loop->parent),
            HD_INT(loop->address), HD_INT(loop->site), HD_INT(loop->hot_site),
            HD_INT(loop->first_line), HD_INT(loop->last_line), HD_INT(loop->user_ns),
            HD_INT(loop->processor_bits), HD_INT(loop->denormal_samples),
            HD_INT(loop->sharing_samples), HD_INT(loop->register_samples),
            HD_INT(mix->instructions), HD_INT(mix->arithmetic), HD_INT(mix->memory),
            HD_INT(mix->divisions), HD_INT(mix->calls), HD_INT(mix->floating), HD_INT(mix->packed),
            HD_INT(mix->vector_bits), HD_INT(mix->is_baseline), HD_INT(pattern->shape),
            HD_INT(pattern->stride), HD_INT(pattern->stride_is_mean),
            HD_INT(pattern->stride_is_hot), HD_INT(pattern->is_far), HD_INT(pattern->trips));
    }
    for (guint i = 0; i < loops->times->len; i++) {
        const hd_loop_time *time = &g_array_index(loops->times, hd_loop_time, i);
        HD_WRITE_ROW(writer, "loop_times", HD_INT(step), HD_INT(time->loop), HD_INT(time->site),
                     HD_INT(time->own_ns), HD_INT(time->called_ns));
    }
    for (guint i = 0; i < loops->instructions->len; i++) {
        const hd_listed_instruction *row =
            &g_array_index(loops->instructions, hd_listed_instruction, i);
        HD_WRITE_ROW(writer, "instructions", HD_INT(step), HD_INT(row->function),
                     HD_INT(row->address), HD_INT(row->site), HD_INT(row->outer),
                     HD_INT(row->depth), HD_INT(row->follows_gap), HD_INT(row->time_ns),
                     HD_TEXT(row->text));
    }
}

/* Each step numbers its own functions and loops, and these give their places among all. */
typedef struct {
    hd_loops *loops;
    const hd_paths *paths;
    hd_id_map *function_places, *loop_places;
    sqlite3_stmt *row;
    int column;
    uint64_t step;
    bool failed;
} reader;

static uint64_t take_below(reader *self, uint64_t limit)
{
    uint64_t number = hd_column_count(self->row, self->column++);
    self->failed |= number >= limit;
    return number < limit ? number : 0;
}

static uint64_t take(reader *self)
{
    return take_below(self, UINT64_MAX);
}

static uint32_t take_count(reader *self)
{
    return (uint32_t)take_below(self, UINT32_MAX);
}

static hd_id take_site(reader *self)
{
    return (hd_id)take_below(self, self->paths->sites->len);
}

static guint take_place(reader *self, const hd_id_map *places)
{
    guint place = hd_id_map_find(places, self->step, take(self));
    self->failed |= !place;
    return place ? place - 1 : 0;
}

static hd_symptom take_symptom(reader *self)
{
    hd_symptom seen = {.ns = take(self)};
    seen.samples = take_count(self);
    seen.site = take_site(self);
    return seen;
}

static void read_step(reader *self)
{
    self->loops->were_sought = true;
}

static void read_function(reader *self)
{
    hd_id_map_add(self->function_places, self->step, take(self), self->loops->functions->len + 1);
    hd_hot_function function = {.step = (uint32_t)self->step, .site = take_site(self)};
    function.hot_site = take_site(self);
    function.build = (hd_build)take_below(self, HD_BUILDS);
    function.time_ns = take(self);
    function.user_ns = take(self);
    function.denormal = take_symptom(self);
    function.false_sharing = take_symptom(self);
    g_array_append_val(self->loops->functions, function);
}

static void read_loop(reader *self)
{
    uint64_t id = take(self);
    hd_loop loop = {.function = take_place(self, self->function_places)};
    uint64_t parent = take(self);
    loop.parent = parent ? hd_id_map_find(self->loop_places, self->step, parent - 1) : 0;
    loop.depth = loop.parent ? hd_loop_at(self->loops, loop.parent - 1)->depth + 1 : 1;
    loop.address = take(self);
    loop.site = take_site(self);
    loop.hot_site = take_site(self);
    loop.first_line = take_count(self);
    loop.last_line = take_count(self);
    loop.user_ns = take(self);
    uint32_t *const counts[] = {
        &loop.processor_bits,   &loop.denormal_samples, &loop.sharing_samples,
        &loop.register_samples, &loop.mix.instructions, &loop.mix.arithmetic,
        &loop.mix.memory,       &loop.mix.divisions,    &loop.mix.calls,
        &loop.mix.floating,     &loop.mix.packed,       &loop.mix.vector_bits};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        *counts[i] = take_count(self);
    loop.mix.is_baseline = take(self);
    loop.pattern.shape = (hd_shape)take_below(self, HD_SHAPES);
    loop.pattern.stride = take(self);
    loop.pattern.stride_is_mean = take(self);
    loop.pattern.stride_is_hot = take(self);
    loop.pattern.is_far = take(self);
    loop.pattern.trips = take(self);
    self->failed |= (parent && !loop.parent) || loop.depth > DEEPEST_NEST ||
                    loop.mix.packed > loop.mix.floating;
    g_array_append_val(self->loops->loops, loop);
    hd_id_map_add(self->loop_places, self->step, id, self->loops->loops->len);
}

static void read_time(reader *self)
{
    hd_loop_time time = {.loop = take_place(self, self->loop_places)};
    time.site = take_site(self);
    time.own_ns = take(self);
    time.called_ns = take(self);
    g_array_append_val(self->loops->times, time);
}

static void read_instruction(reader *self)
{
    hd_listed_instruction row = {.function = take_place(self, self->function_places)};
    row.address = take(self);
    row.site = take_site(self);
    row.outer = take_site(self);
    row.depth = (uint32_t)take_below(self, DEEPEST_NEST);
    row.follows_gap = take(self);
    row.time_ns = take(self);
    row.text = g_string_chunk_insert(self->loops->texts, hd_column_text(self->row, self->column));
    g_array_append_val(self->loops->instructions, row);
}

static void read_table(reader *self, hd_recording *recording, const char *table,
                       void (*read_row)(reader *self))
{
    g_autofree char *query =
        g_strconcat("SELECT * FROM ", table, " WHERE" HD_IN_STEPS "ORDER BY rowid", NULL);
    g_auto(hd_rows) rows = hd_rows_of_steps(recording, query);
    while (!self->failed && (self->row = hd_rows_next(&rows))) {
        self->column = 0;
        self->step = take(self);
        read_row(self);
    }
    self->failed |= rows.failed;
}

hd_loops *hd_loops_read(hd_recording *recording, hd_loops_detail detail, GError **error)
{
    g_autoptr(hd_loops) loops = hd_loops_new();
    g_autoptr(hd_id_map) function_places = hd_id_map_new();
    g_autoptr(hd_id_map) loop_places = hd_id_map_new();
    reader self = {.loops = loops,
                   .paths = recording->job->paths,
                   .function_places = function_places,
                   .loop_places = loop_places};
    read_table(&self, recording, "loop_steps", read_step);
    read_table(&self, recording, "hot_functions", read_function);
    read_table(&self, recording, "loops", read_loop);
    if (detail == HD_LOOPS_WITH_TIMES)
        read_table(&self, recording, "loop_times", read_time);
    if (detail == HD_LOOPS_WITH_INSTRUCTIONS)
        read_table(&self, recording, "instructions", read_instruction);
    if (self.failed)
        hd_database_damaged(recording->path, error);
    return self.failed ? NULL : g_steal_pointer(&loops);
}
