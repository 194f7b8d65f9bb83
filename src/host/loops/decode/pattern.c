#include "host/loops/decode/pattern.h"

#include "host/loops/decode/iteration.h"
#include "host/loops/decode/mean_stride.h"
#include "host/model/id_map.h"

#define LINE_BYTES 64
#define MOST_USED_BYTES 16 /* of a line, by an access that counts as strided */
#define MOST_SAMPLES 64
#define LEAST_SAMPLES 5
/* A pass over fewer lines, or over a smaller block, finds them cached the next time. */
#define MOST_CACHED_TRIPS 128
#define REGION_BYTES ((uint64_t)256 << 10)
#define LEAST_REGIONS 3
/* A deeper nest may be tiled, so its passes are not taken to be long unless that was seen. */
#define DEEPEST_UNTILED 3
#define FARTHEST_RECURRENCE 8 /* in iterations */
/* With this share of the samples each in a region of its own, the data has tens of megabytes. */
#define FAR_SHARE 0.7
#define LEAST_FAR_SAMPLES 16
/* A tick lands a little after the slow instruction. */
#define SKID 4
#define INSTRUCTIONS_FOR_AN_ACCESS 12

static uint64_t distance(uint64_t from, uint64_t to)
{
    return MIN(to - from, from - to);
}

/* The step from one element to the next if the access uses little of its line, or else 0. An
 * unrolled loop has several accesses to one array, which fill the line or divide the stride. */
static uint64_t sparse_step(const GArray *streams, const hd_stream *stream)
{
    uint64_t step = distance(0, stream->stride), used[2] = {0};
    if (step < LINE_BYTES)
        return 0;
    for (guint i = 0; i < streams->len; i++) {
        const hd_stream *other = &g_array_index(streams, hd_stream, i);
        uint64_t gap = distance(stream->address, other->address);
        if (other->stride != stream->stride)
            continue;
        for (uint64_t byte = 0; gap < LINE_BYTES && byte < other->access->size; byte++) {
            uint64_t place = other->address + byte - (stream->address - LINE_BYTES);
            used[place / 64 % 2] |= 1ULL << place % 64;
        }
        if (gap >= LINE_BYTES && gap < step && distance(0, stream->stride) % gap == 0)
            step = gap;
    }
    return __builtin_popcountll(used[0]) + __builtin_popcountll(used[1]) <= MOST_USED_BYTES ? step
                                                                                            : 0;
}

static bool is_read_soon(const GArray *streams, const hd_stream *store)
{
    for (guint i = 0; store->access->writes && store->stride && i < streams->len; i++) {
        const hd_stream *load = &g_array_index(streams, hd_stream, i);
        for (uint64_t laps = 1; load->access->reads && laps <= FARTHEST_RECURRENCE; laps++) {
            if (load->stride == store->stride &&
                load->address + laps * load->stride == store->address)
                return true;
        }
    }
    return false;
}

static bool shares_line_with_earlier(const GArray *streams, guint index)
{
    for (guint i = 0; i < index; i++) {
        if (distance(g_array_index(streams, hd_stream, i).address,
                     g_array_index(streams, hd_stream, index).address) < LINE_BYTES)
            return true;
    }
    return false;
}

typedef struct {
    guint examined, streaming, recurrent;
    uint64_t steps[MOST_SAMPLES]; /* each sample's largest sparse one, or 0 */
    uint64_t trips, lines;
    guint *strided_at; /* by position on the path: in how many samples */
    hd_id_map *regions;
    guint placed, distinct;
} tally;

static void add_sample(tally *sum, const hd_lookahead *ahead, const hd_sampled_registers *sample)
{
    uint64_t step = 0, lines = 0;
    const hd_stream *moving = NULL;
    bool is_recurrent = false;
    for (guint i = 0; i < ahead->streams->len; i++) {
        const hd_stream *stream = &g_array_index(ahead->streams, hd_stream, i);
        uint64_t own_step = sparse_step(ahead->streams, stream);
        sum->strided_at[stream->position] += own_step > 0;
        lines += own_step && !shares_line_with_earlier(ahead->streams, i);
        is_recurrent |= is_read_soon(ahead->streams, stream);
        if (own_step > step || (!moving && stream->stride))
            moving = stream;
        step = MAX(step, own_step);
    }
    sum->steps[sum->examined++] = step;
    sum->streaming += moving && !step && ahead->knows_all;
    sum->recurrent += is_recurrent;
    sum->trips = MAX(sum->trips, ahead->trips);
    sum->lines = MAX(sum->lines, ahead->trips * lines);
    if (!moving)
        return;
    uint64_t owner = (uint64_t)sample->process << 32 | sample->thread;
    sum->placed++;
    sum->distinct += hd_id_map_add(sum->regions, owner, moving->address / REGION_BYTES,
                                   sum->placed) == sum->placed;
}

/* The one that most samples had, or 0. A sieve has another in each pass, and no cure. */
static uint64_t usual_step(const tally *sum)
{
    for (guint i = 0; i < sum->examined; i++) {
        guint count = 0;
        for (guint k = 0; k < sum->examined; k++)
            count += sum->steps[k] == sum->steps[i];
        if (2 * count > sum->examined)
            return sum->steps[i];
    }
    return 0;
}

/* Returns whether the time is at the strided accesses, and gives the costliest. */
static bool find_strided(const hd_flow_graph *graph, const GArray *path, const tally *sum,
                         const uint64_t *time_ns, guint *strided)
{
    uint64_t all_ns = 0, near_ns = 0, most_ns = 0;
    guint count = 0;
    bool is_light = true;
    for (guint at = 0; at < path->len; at++) {
        guint index = g_array_index(path, guint, at);
        bool is_near = false;
        uint64_t after_ns = 0;
        for (guint k = 0; k <= MIN(SKID, path->len - 1); k++) {
            is_near |= 2 * sum->strided_at[(at + path->len - k) % path->len] > sum->examined;
            after_ns += time_ns[g_array_index(path, guint, (at + k) % path->len)];
        }
        all_ns += time_ns[index];
        near_ns += is_near ? time_ns[index] : 0;
        is_light &= hd_flow_instruction(graph, index)->work != HD_WORK_DIVISION &&
                    hd_flow_instruction(graph, index)->flow != HD_FLOW_CALL;
        if (2 * sum->strided_at[at] <= sum->examined)
            continue;
        if (count++ == 0 || after_ns > most_ns) {
            most_ns = after_ns;
            *strided = index;
        }
    }
    return count &&
           (2 * near_ns > all_ns || (is_light && path->len <= INSTRUCTIONS_FOR_AN_ACCESS * count));
}

hd_pattern hd_pattern_of(const hd_flow_graph *graph, guint loop, const uint64_t *time_ns,
                         const GArray *samples, guint *strided)
{
    g_autoptr(GArray) path = hd_usual_path(graph, loop, time_ns);
    if (!path)
        return (hd_pattern){0};
    g_autofree guint *strided_at = g_new0(guint, path->len);
    g_autoptr(hd_id_map) regions = hd_id_map_new();
    tally sum = {.strided_at = strided_at, .regions = regions};
    g_autoptr(GArray) progress = g_array_new(FALSE, FALSE, sizeof(hd_progress_sample));
    for (guint i = 0; i < samples->len && sum.examined < MOST_SAMPLES; i++) {
        const hd_sampled_registers *sample = &g_array_index(samples, hd_sampled_registers, i);
        g_auto(hd_lookahead) ahead = {0};
        if (hd_flow_loop_of(graph, sample->instruction) != loop ||
            !hd_look_ahead(graph, path, sample, &ahead))
            continue;
        add_sample(&sum, &ahead, sample);
        if (!ahead.knows_all && ahead.knows_iteration)
            g_array_append_vals(progress,
                                &(hd_progress_sample){sample, ahead.position, ahead.iteration}, 1);
    }
    hd_shape carried = hd_carried_shape(graph, path);
    hd_pattern pattern = {.shape = carried == HD_SHAPE_RECURRENCE ? carried : HD_SHAPE_UNKNOWN};
    if (sum.examined < LEAST_SAMPLES)
        return pattern;
    pattern.trips = sum.trips;
    pattern.is_far = sum.placed >= LEAST_FAR_SAMPLES && sum.distinct > FAR_SHARE * sum.placed;
    if (2 * sum.recurrent > sum.examined)
        pattern.shape = HD_SHAPE_RECURRENCE;
    else if (2 * sum.streaming > sum.examined)
        pattern.shape = carried;
    pattern.stride = usual_step(&sum);
    hd_mean_stride mean =
        pattern.stride ? (hd_mean_stride){0} : hd_find_mean_stride(graph, path, progress);
    if (mean.bytes) {
        pattern.stride = mean.bytes;
        pattern.stride_is_mean = true;
        sum.strided_at[mean.position] = sum.examined;
        sum.lines = sum.trips;
    }
    if (!pattern.stride)
        return pattern;
    bool is_long = sum.lines
                       ? sum.lines > MOST_CACHED_TRIPS && sum.lines >= REGION_BYTES / pattern.stride
                       : hd_flow_loop(graph, loop)->depth <= DEEPEST_UNTILED &&
                             (mean.bytes ? mean.iterations > MOST_CACHED_TRIPS
                                         : sum.distinct >= LEAST_REGIONS) &&
                             pattern.stride >= REGION_BYTES / MOST_CACHED_TRIPS;
    pattern.stride_is_hot = find_strided(graph, path, &sum, time_ns, strided) && is_long;
    return pattern;
}
