#include "host/memory/history.h"

#include "core/base/classifier.h"

/* A life is judged in parts. A part rises if it gains this much of what it would at an even pace.
 */
#define PARTS 8
#define LEAST_PACE 0.25
#define LEAST_PERIODS (2 * PARTS)
#define CULPRIT_SHARE 0.3
/* Less growth is not worth a search for its path. */
#define LEAST_PLACED_BYTES (1 << 20)
#define LEAST_GROWTH_BYTES (24 << 20)
/* Growth matters if it is a large part of the peak, or a smaller part but large in itself. */
#define LARGE_SHARE 0.15
#define SMALL_SHARE 0.03
#define LARGE_GROWTH_BYTES (128 << 20)
/* A line that got new address space in so many periods allocates again and again. Temporaries give
 * one expression a few blocks, and an array that doubles has had more. */
#define LEAST_REPEATS 4
/* Of the growth, for it to be the filling of arrays. */
#define FILLED_SHARE 0.7
#define MOST_BYTES (1ULL << 56)

static const void *only_record(hd_segment_image *image, uint32_t kind, size_t size)
{
    hd_records table = hd_segment_image_table(image, kind, HD_OWNER_PROCESS, size);
    return table.count ? table.records : NULL;
}

const hd_memory_record *hd_memory_record_of(hd_segment_image *image)
{
    const hd_memory_record *record = only_record(image, HD_KIND_MEMORY, sizeof *record);
    return record && record->peak_bytes && record->peak_bytes < MOST_BYTES ? record : NULL;
}

const hd_memory_limit_record *hd_memory_limit_of(hd_segment_image *image)
{
    const hd_memory_limit_record *record = only_record(image, HD_KIND_MEMORY_LIMIT, sizeof *record);
    return record && record->limit.source < HD_LIMIT_SOURCES ? record : NULL;
}

void hd_memory_history_read(hd_segment_image *image, hd_naming *naming, hd_memory_history *history)
{
    const hd_memory_record *record = hd_memory_record_of(image);
    const hd_memory_period *seen =
        only_record(image, HD_KIND_MEMORY_SERIES, sizeof history->periods);
    *history = (hd_memory_history){0};
    if (!record)
        return;
    history->filling_ns = record->filling_ns;
    uint64_t most_bytes = 0;
    for (uint32_t i = 0; seen && record->period_ns && i < HD_MEMORY_PERIODS; i++) {
        hd_memory_period *period = &history->periods[i];
        if (!seen[i].resident_bytes) {
            period->resident_bytes = i ? period[-1].resident_bytes : 0;
            period->data_bytes = i ? period[-1].data_bytes : 0;
            continue;
        }
        *period = (hd_memory_period){MIN(seen[i].resident_bytes, record->peak_bytes),
                                     MIN(seen[i].data_bytes, MOST_BYTES),
                                     MIN(seen[i].touched_bytes, MOST_BYTES),
                                     seen[i].path ? hd_naming_path(naming, seen[i].path) : 0, 0};
        most_bytes = MAX(most_bytes, period->resident_bytes);
        history->count = i + 1;
    }
    history->period_ns =
        history->count ? record->period_ns : MAX(hd_segment_image_header(image)->alive_ns, 1);
    history->count = MAX(history->count, 1);
    /* Then the peak came after the last reading. */
    if (most_bytes < record->peak_bytes)
        history->periods[history->count - 1].resident_bytes = record->peak_bytes;
}

static bool is_standard_code(const hd_paths *paths, hd_id path)
{
    const hd_function *function = hd_path_function(paths, path);
    const char *file = hd_paths_file(paths, hd_path_site(paths, path)->file);
    if (function->kind != HD_FRAME_NATIVE && function->kind != HD_FRAME_UNNAMED)
        return function->kind == HD_FRAME_FILE_CALL;
    /* The second kind is inlined from a header of the system. */
    return hd_classify_module(function->module) &
               (HD_CLASSES_STANDARD | HD_CLASS_LOADER | HD_CLASS_FORTRAN) ||
           (file && !hd_is_users_file(file) &&
            hd_classify_module(function->module) == HD_CLASS_USER);
}

hd_id hd_past_standard_code(const hd_paths *paths, hd_id path)
{
    hd_id own = path;
    while (own && is_standard_code(paths, own))
        own = hd_paths_path(paths, own)->parent;
    return own ? own : path;
}

typedef struct {
    hd_id path;
    uint64_t bytes;
} vote;

static void add_vote(vote *votes, uint32_t *count, vote more)
{
    uint32_t i = 0;
    while (i < *count && votes[i].path != more.path)
        i++;
    if (i < *count)
        votes[i].bytes += more.bytes;
    else if (more.path)
        votes[(*count)++] = more;
}

/* The largest of the deepest paths that each touched a good share, from the period `first` on. A
 * path's id is greater than its caller's, so taking the greatest first goes up the tree. */
static hd_id toucher_since(const hd_paths *paths, const hd_memory_history *history, uint32_t first)
{
    vote votes[HD_MEMORY_PERIODS], best = {0};
    uint32_t count = 0;
    double all_bytes = 0;
    for (const hd_memory_period *period = history->periods + first;
         period < history->periods + history->count; period++) {
        add_vote(votes, &count,
                 (vote){hd_past_standard_code(paths, period->path), period->touched_bytes});
        all_bytes += period->path ? (double)period->touched_bytes : 0;
    }
    vote largest = {0};
    for (uint32_t i = 0; i < count; i++)
        largest = votes[i].bytes > largest.bytes ? votes[i] : largest;
    while (count) {
        uint32_t deepest = 0;
        for (uint32_t i = 1; i < count; i++)
            deepest = votes[i].path > votes[deepest].path ? i : deepest;
        vote taken = votes[deepest];
        votes[deepest] = votes[--count];
        if ((double)taken.bytes < CULPRIT_SHARE * all_bytes)
            add_vote(votes, &count, (vote){hd_paths_path(paths, taken.path)->parent, taken.bytes});
        else if (taken.bytes > best.bytes && !is_standard_code(paths, taken.path))
            best = taken;
    }
    return best.path ? best.path : largest.path;
}

static uint64_t rise(uint64_t from, uint64_t to)
{
    return to - MIN(from, to);
}

/* The user's line that a period's growth is due to, whatever library it called. */
static hd_id statement_of(const hd_paths *paths, hd_id path)
{
    hd_id own = path;
    while (own && !hd_is_users_file(hd_paths_file(paths, hd_path_site(paths, own)->file)))
        own = hd_paths_path(paths, own)->parent;
    return own ? own : hd_past_standard_code(paths, path);
}

static bool is_later_line(const hd_paths *paths, hd_id earlier, hd_id path)
{
    const hd_site *before = hd_path_site(paths, earlier), *site = hd_path_site(paths, path);
    return hd_paths_path(paths, earlier)->parent == hd_paths_path(paths, path)->parent &&
           before->function == site->function && before->line < site->line;
}

/* Whether the statement of the period `at` ran in one stretch, with a block or a few. */
static bool ran_once(const hd_paths *paths, const hd_memory_history *history,
                     const hd_id *statements, uint32_t at)
{
    uint32_t periods = 0, stretches = 0, allocations = 0, unclaimed = 0;
    hd_id previous = 0, before = 0;
    for (uint32_t i = 0; i < history->count; i++) {
        /* With huge pages few periods have a sample, and the next one stands for those without. */
        unclaimed += !i || history->periods[i].data_bytes > history->periods[i - 1].data_bytes;
        if (!statements[i])
            continue;
        if (statements[i] == statements[at]) {
            periods++;
            stretches += previous != statements[at];
            allocations += unclaimed;
            before = previous;
        }
        previous = statements[i];
        unclaimed = 0;
    }
    /* A loop that leaks in very many places may also be seen only once in each. */
    return stretches == 1 && allocations < LEAST_REPEATS &&
           (periods > 1 || is_later_line(paths, before, statements[at]));
}

/* A leak comes back to the same lines for more blocks. A program that fills its arrays, however
 * slowly, goes from one line to the next. This judges the periods from `first` on. */
static bool fills_arrays_once(const hd_paths *paths, const hd_memory_history *history,
                              uint32_t first)
{
    hd_id statements[HD_MEMORY_PERIODS];
    for (uint32_t i = 0; i < history->count; i++)
        statements[i] = statement_of(paths, history->periods[i].path);
    double once_bytes = 0, all_bytes = 0;
    for (uint32_t i = first; i < history->count; i++) {
        double bytes = statements[i] ? (double)history->periods[i].touched_bytes : 0;
        all_bytes += bytes;
        once_bytes += statements[i] && ran_once(paths, history, statements, i) ? bytes : 0;
    }
    return once_bytes > FILLED_SHARE * all_bytes;
}

/* The highest period of a part, or its lowest. */
static const hd_memory_period *extreme_of(const hd_memory_history *history, uint32_t part,
                                          bool highest)
{
    const hd_memory_period *found = &history->periods[part * history->count / PARTS];
    for (const hd_memory_period *period = found;
         period < history->periods + (part + 1) * history->count / PARTS; period++) {
        if (highest ? period->resident_bytes >= found->resident_bytes
                    : period->resident_bytes < found->resident_bytes)
            found = period;
    }
    return found;
}

/* The growth from the part `first` on, if no more than `lulls` of the later ones fail to rise. */
static hd_growth growth_from(const hd_memory_history *history, uint32_t first, uint32_t lulls,
                             bool highest)
{
    const hd_memory_period *levels[PARTS], *start, *top;
    start = top = levels[first] = extreme_of(history, first, highest);
    uint64_t data_bytes = 0;
    for (uint32_t part = first + 1; part < PARTS; part++) {
        levels[part] = extreme_of(history, part, highest);
        top = levels[part]->resident_bytes > top->resident_bytes ? levels[part] : top;
        data_bytes = MAX(data_bytes, levels[part]->data_bytes);
    }
    uint64_t bytes = top->resident_bytes - start->resident_bytes;
    double least_bytes = MAX(LEAST_PACE * (double)bytes / (PARTS - 1 - first), 1);
    /* A brief run may do little but fill its arrays, and shows that only by coming to rest. */
    bool mostly_fills = history->filling_ns > history->count * history->period_ns / 2;
    if (mostly_fills && (double)rise(levels[PARTS - 2]->resident_bytes,
                                     levels[PARTS - 1]->resident_bytes) < 2 * least_bytes)
        return (hd_growth){0};
    uint64_t reached = start->resident_bytes;
    for (uint32_t part = first + 1; part < PARTS; part++) {
        if ((double)rise(reached, levels[part]->resident_bytes) < least_bytes && lulls-- == 0)
            return (hd_growth){0};
        reached = MAX(reached, levels[part]->resident_bytes);
    }
    return (hd_growth){.bytes = bytes,
                       .ns = (uint64_t)(top - start) * history->period_ns,
                       .data_bytes = rise(start->data_bytes, data_bytes)};
}

/* Scratch arrays make the lows uneven, and the copies of an array that doubles do so to the highs.
 */
hd_growth hd_steady_growth(const hd_paths *paths, const hd_memory_history *history)
{
    static const struct {
        uint32_t first, lulls;
        bool highest;
    } ways[] = {{3, 0, true}, {1, 1, true}, {3, 0, false}, {1, 1, false}};
    hd_growth growth = {0};
    for (size_t i = 0; history->count >= LEAST_PERIODS && i < G_N_ELEMENTS(ways); i++) {
        hd_growth found = growth_from(history, ways[i].first, ways[i].lulls, ways[i].highest);
        /* A longer stretch at a much higher pace has taken in the filling at the start. */
        bool is_alike = (double)found.bytes * (double)growth.ns <=
                        1.5 * (double)growth.bytes * (double)found.ns;
        if (found.bytes > growth.bytes && is_alike)
            growth = found;
    }
    if (growth.bytes < LEAST_PLACED_BYTES || fills_arrays_once(paths, history, history->count / 2))
        return (hd_growth){0};
    growth.path = toucher_since(paths, history, history->count / 2);
    return growth;
}

static hd_growth growth_since(const hd_paths *paths, const hd_memory_history *history,
                              uint32_t first)
{
    const hd_memory_period *last = &history->periods[history->count - 1];
    hd_memory_period before = first ? history->periods[first - 1] : (hd_memory_period){0};
    hd_growth growth = {rise(before.resident_bytes, last->resident_bytes),
                        (history->count - first) * history->period_ns,
                        rise(before.data_bytes, last->data_bytes), 0};
    growth.path = growth.bytes >= LEAST_PLACED_BYTES ? toucher_since(paths, history, first) : 0;
    return growth;
}

hd_last_memory hd_last_memory_read(hd_segment_image *image, hd_naming *naming,
                                   const hd_paths *paths)
{
    hd_memory_history history;
    hd_memory_history_read(image, naming, &history);
    if (!history.count)
        return (hd_last_memory){0};
    const hd_memory_record *record = hd_memory_record_of(image);
    const hd_memory_limit_record *limit = hd_memory_limit_of(image);
    hd_last_memory last = {.resident_bytes = history.periods[history.count - 1].resident_bytes,
                           .limit = limit ? limit->limit : (hd_memory_limit){0},
                           .has_new_kills = limit && limit->has_new_kills,
                           .failed_allocation_ns = record->failed_allocation_ns,
                           .address_limit_bytes = record->address_limit_bytes,
                           .steady = hd_steady_growth(paths, &history)};
    for (uint32_t i = 0; i < HD_RECENT_STRETCHES; i++)
        last.recent[i] = growth_since(
            paths, &history, history.count * (HD_RECENT_STRETCHES - 1 - i) / HD_RECENT_STRETCHES);
    return last;
}

bool hd_growth_matters(const hd_growth *growth, uint64_t peak_bytes)
{
    double share = growth->bytes >= LARGE_GROWTH_BYTES ? SMALL_SHARE : LARGE_SHARE;
    return growth->bytes >= LEAST_GROWTH_BYTES && growth->ns &&
           (double)growth->bytes >= share * (double)peak_bytes &&
           growth->data_bytes >= growth->bytes / 2;
}
