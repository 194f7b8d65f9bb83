#include "host/memory/sizes.h"

#include "host/model/id_map.h"

#include <string.h>

typedef struct {
    hd_memory_sizes *sizes;
    bool keeps_rows, has_window;
    hd_memory_row rank;  /* in hand; its `ranks` is 0 before the first */
    uint64_t *process;   /* by column */
    GHashTable *by_host; /* an index plus one */
    hd_id_map *limits;   /* the scopes that each host has counted */
    uint64_t taken_ns;   /* the latest end of the rank's processes */
} reading;

static void clear_row(gpointer row)
{
    g_free(((hd_memory_row *)row)->bytes);
}

static GArray *rows_new(void)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(hd_memory_row));
    g_array_set_clear_func(rows, clear_row);
    return rows;
}

static uint64_t most_of(const uint64_t *bytes, guint columns)
{
    uint64_t most = 0;
    for (guint i = 0; i < columns; i++)
        most = MAX(most, bytes[i]);
    return most;
}

static void add_to_host(reading *state, const hd_memory_row *rank)
{
    hd_memory_sizes *sizes = state->sizes;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(state->by_host, rank->host));
    if (!number) {
        hd_memory_row fresh = {
            .host = rank->host, .rank = rank->rank, .bytes = g_new0(uint64_t, sizes->columns)};
        number = g_array_append_val(sizes->hosts, fresh)->len;
        g_hash_table_insert(state->by_host, (gpointer)rank->host, GUINT_TO_POINTER(number));
    }
    hd_memory_row *host = &g_array_index(sizes->hosts, hd_memory_row, number - 1);
    host->ranks++;
    host->faults += rank->faults;
    host->major_faults += rank->major_faults;
    host->swapped_bytes += rank->swapped_bytes;
    for (guint i = 0; i < sizes->columns; i++)
        host->bytes[i] += rank->bytes[i];
    host->peak_bytes =
        MAX(MAX(host->peak_bytes, rank->peak_bytes), most_of(host->bytes, sizes->columns));
    if (rank->limit.bytes && !hd_id_map_find(state->limits, number, rank->limit.scope)) {
        hd_id_map_add(state->limits, number, rank->limit.scope, 1);
        host->limit =
            (hd_memory_limit){host->limit.bytes + rank->limit.bytes, rank->limit.source, 0};
    }
}

static void end_rank(reading *state)
{
    hd_memory_sizes *sizes = state->sizes;
    hd_memory_row *rank = &state->rank;
    if (!rank->ranks)
        return;
    for (guint i = 0; i < sizes->columns; i++)
        sizes->most_bytes[i] = MAX(sizes->most_bytes[i], rank->bytes[i]);
    rank->peak_bytes = MAX(rank->peak_bytes, most_of(rank->bytes, sizes->columns));
    if (state->keeps_rows) {
        add_to_host(state, rank);
        g_array_append_vals(sizes->ranks, rank, 1);
    } else {
        clear_row(rank);
    }
    *rank = (hd_memory_row){0};
    state->taken_ns = 0;
}

static guint column_at(const hd_memory_sizes *sizes, uint64_t ns)
{
    double part = (double)(ns - sizes->from_ns) / (double)(sizes->to_ns - sizes->from_ns);
    return MIN((guint)(part * sizes->columns), sizes->columns - 1);
}

static void spread(reading *state, const hd_memory_use *use, const hd_memory_history *history)
{
    const hd_memory_sizes *sizes = state->sizes;
    memset(state->process, 0, sizes->columns * sizeof *state->process);
    for (uint32_t i = 0; i < history->count; i++) {
        uint64_t from_ns = use->start_ns + i * history->period_ns;
        uint64_t to_ns =
            i + 1 < history->count ? from_ns + history->period_ns : MAX(use->end_ns, from_ns + 1);
        if (to_ns <= sizes->from_ns || from_ns >= sizes->to_ns || to_ns <= from_ns)
            continue;
        guint last = column_at(sizes, MIN(to_ns, sizes->to_ns) - 1);
        for (guint column = column_at(sizes, MAX(from_ns, sizes->from_ns)); column <= last;
             column++)
            state->process[column] =
                MAX(state->process[column], history->periods[i].resident_bytes);
    }
}

static void add_process(const hd_memory_use *use, const hd_memory_history *history, void *context)
{
    reading *state = context;
    hd_memory_row *rank = &state->rank;
    if (rank->rank != use->rank)
        end_rank(state);
    if (!rank->ranks)
        *rank = (hd_memory_row){.host = use->host,
                                .rank = use->rank,
                                .ranks = 1,
                                .bytes = g_new0(uint64_t, state->sizes->columns)};
    spread(state, use, history);
    /* Processes that follow each other may share a column, but never held their memory at once. */
    bool overlaps = use->start_ns < state->taken_ns;
    for (guint i = 0; i < state->sizes->columns; i++)
        rank->bytes[i] =
            overlaps ? rank->bytes[i] + state->process[i] : MAX(rank->bytes[i], state->process[i]);
    state->taken_ns = MAX(state->taken_ns, use->end_ns);
    if (!state->has_window)
        rank->peak_bytes = MAX(rank->peak_bytes, use->peak_bytes);
    rank->faults += use->faults;
    rank->major_faults += use->major_faults;
    rank->swapped_bytes += use->swapped_bytes;
    rank->limit = use->limit.bytes ? use->limit : rank->limit;
    if (use->steady.bytes > rank->steady.bytes && hd_growth_matters(&use->steady, use->peak_bytes))
        rank->steady = use->steady;
}

hd_memory_sizes *hd_memory_sizes_read(hd_recording *recording, const hd_filter *filter,
                                      guint columns, bool keeps_rows, GError **error)
{
    uint64_t wall_ns = recording->job->wall_ns;
    g_autoptr(hd_memory_sizes) sizes = g_new(hd_memory_sizes, 1);
    *sizes = (hd_memory_sizes){
        .from_ns = filter->from_ns,
        .to_ns = MAX(filter->to_ns ? filter->to_ns : wall_ns, filter->from_ns + 1),
        .columns = columns,
        .ranks = rows_new(),
        .hosts = rows_new(),
        .most_bytes = g_new0(uint64_t, columns)};
    g_autofree uint64_t *process = g_new(uint64_t, columns);
    g_autoptr(GHashTable) by_host = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(hd_id_map) limits = hd_id_map_new();
    reading state = {.sizes = sizes,
                     .keeps_rows = keeps_rows,
                     .has_window = hd_filter_has_window(filter),
                     .process = process,
                     .by_host = by_host,
                     .limits = limits};
    bool ok = hd_memory_each(recording, filter->ranks, add_process, &state, error);
    end_rank(&state);
    return ok ? g_steal_pointer(&sizes) : NULL;
}

void hd_memory_sizes_free(hd_memory_sizes *sizes)
{
    g_array_unref(sizes->ranks);
    g_array_unref(sizes->hosts);
    g_free(sizes->most_bytes);
    g_free(sizes);
}
