#include "host/loops/decode/iteration.h"

#include <string.h>

#define LONGEST_PATH 600
#define LAPS 3
/* Of the loop's time, for a block that may be skipped to count as usual. */
#define USUAL_SHARE 0.1
#define MOST_TRIPS ((uint64_t)1 << 40)

static uint64_t block_ns(const hd_flow_graph *graph, guint block, const uint64_t *time_ns)
{
    uint64_t sum_ns = 0;
    for (guint i = hd_flow_block(graph, block)->first; i < hd_flow_block(graph, block)->end; i++)
        sum_ns += time_ns[i];
    return sum_ns;
}

/* Of two usual blocks, the body of an `if` has fewer entries than what follows it. */
static guint next_block(const hd_flow_graph *graph, guint from, const uint64_t *time_ns,
                        uint64_t usual_ns)
{
    const hd_block *block = hd_flow_block(graph, from);
    guint best = G_MAXUINT;
    uint64_t best_ns = 0;
    for (guint edge = block->first_edge; edge < block->end_edge; edge++) {
        guint to = hd_flow_edge(graph, edge);
        if (hd_flow_block(graph, to)->loop != block->loop)
            continue;
        uint64_t ns = block_ns(graph, to, time_ns);
        bool are_usual = best != G_MAXUINT && MIN(ns, best_ns) > usual_ns &&
                         hd_flow_block(graph, to)->entries != hd_flow_block(graph, best)->entries;
        if (best == G_MAXUINT ||
            (are_usual ? hd_flow_block(graph, to)->entries < hd_flow_block(graph, best)->entries
                       : ns > best_ns)) {
            best = to;
            best_ns = ns;
        }
    }
    return best;
}

GArray *hd_usual_path(const hd_flow_graph *graph, guint loop, const uint64_t *time_ns)
{
    uint64_t loop_ns = 0;
    for (guint block = 0; block < graph->blocks->len; block++)
        loop_ns += hd_flow_block(graph, block)->loop == loop ? block_ns(graph, block, time_ns) : 0;
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(guint));
    guint header = hd_flow_loop(graph, loop)->header, block = header;
    do {
        for (guint i = hd_flow_block(graph, block)->first; i < hd_flow_block(graph, block)->end;
             i++)
            g_array_append_val(path, i);
        block = next_block(graph, block, time_ns, (uint64_t)(USUAL_SHARE * (double)loop_ns));
        if (block == G_MAXUINT || path->len > LONGEST_PATH)
            return NULL;
    } while (block != header);
    return g_steal_pointer(&path);
}

static const hd_instruction *instruction_at(const hd_flow_graph *graph, const GArray *path,
                                            guint position)
{
    return hd_flow_instruction(graph, g_array_index(path, guint, position));
}

/* Follows one register's value through an iteration, and returns the registers that then derive
 * from it. A partial sum is only ever added to, or stored in one place: anything else `is_used`.
 * `moving` are the general registers that the loop changes. */
static uint32_t follow(const hd_flow_graph *graph, const GArray *path, uint32_t start,
                       uint32_t moving, bool *is_used)
{
    uint32_t derived = start;
    for (guint position = 0; position < path->len; position++) {
        const hd_instruction *at = instruction_at(graph, path, position);
        bool reads = at->vector_reads & derived;
        *is_used |= (at->factors & derived) || (reads && at->access.writes && at->reads & moving);
        derived = reads ? derived | at->vector_writes : derived & ~at->vector_writes;
    }
    return derived;
}

hd_shape hd_carried_shape(const hd_flow_graph *graph, const GArray *path)
{
    uint32_t written = 0, moving = 0;
    for (guint position = 0; position < path->len; position++) {
        const hd_instruction *at = instruction_at(graph, path, position);
        /* The x87's stack is not followed, and has no vectors to offer. */
        if (at->float_bits > 64)
            return HD_SHAPE_UNKNOWN;
        written |= at->vector_writes;
        moving |= at->writes;
    }
    uint32_t carried = 0, fed = 0;
    for (; written; written &= written - 1) {
        bool is_used = false;
        uint32_t start = written & -written, derived = follow(graph, path, start, moving, &is_used);
        if (!(derived & start))
            continue;
        if (is_used)
            return HD_SHAPE_RECURRENCE;
        carried |= start;
        fed |= derived & ~start;
    }
    /* One sum that feeds another, as Kahan's does, must keep its order. */
    return carried & fed ? HD_SHAPE_RECURRENCE : carried ? HD_SHAPE_SUM : HD_SHAPE_STREAM;
}

typedef struct {
    uint64_t values[HD_GENERAL_REGISTERS];
    uint32_t known;
    int64_t compared; /* the result that set the flags */
    bool knows_flags;
} machine;

static bool value_of(const machine *state, uint8_t number, uint64_t *value)
{
    *value = number == HD_ABSENT ? 0 : state->values[number];
    return number == HD_ABSENT || state->known >> number & 1;
}

static void execute(machine *state, const hd_instruction *at)
{
    const hd_step *step = &at->step;
    uint64_t left = 0, right = 0;
    bool is_known =
        step->kind && value_of(state, step->left, &left) && value_of(state, step->right, &right);
    right = step->widens ? (uint64_t)(int64_t)(int32_t)right : right;
    uint64_t result = step->kind == HD_STEP_PRODUCT
                          ? left * right
                          : left + right * (uint64_t)step->factor + (uint64_t)step->constant;
    state->known &= ~at->writes;
    if (at->sets_flags) {
        state->knows_flags = is_known;
        state->compared = step->is_narrow ? (int32_t)result : (int64_t)result;
    }
    if (is_known && step->to != HD_ABSENT) {
        state->values[step->to] = step->is_narrow ? (uint32_t)result : result;
        state->known |= 1U << step->to;
    }
}

typedef struct {
    uint64_t seen[LAPS]; /* an address; or for a branch, what its flags came from */
    guint count;
} sightings;

static bool is_steady(const sightings *at)
{
    return at->count == LAPS && at->seen[1] - at->seen[0] == at->seen[2] - at->seen[1];
}

static bool leaves_loop(const hd_flow_graph *graph, guint instruction)
{
    const hd_block *block = hd_flow_block(graph, graph->block_of[instruction]);
    for (guint edge = block->first_edge; edge < block->end_edge; edge++) {
        if (hd_flow_block(graph, hd_flow_edge(graph, edge))->loop != block->loop)
            return true;
    }
    return false;
}

/* The loop ends when the difference that its exit tests comes to zero. */
static uint64_t trips_until_zero(const sightings *at)
{
    bool is_below = (int64_t)at->seen[0] < 0;
    uint64_t left = is_below ? -at->seen[0] : at->seen[0];
    int64_t gain = (int64_t)(is_below ? at->seen[1] - at->seen[0] : at->seen[0] - at->seen[1]);
    /* A sample from the last iterations has been run on past the end. */
    if (gain < 0 && left / LAPS <= -(uint64_t)gain)
        return 1;
    return gain > 0 ? MIN(left / (uint64_t)gain + 1, MOST_TRIPS) : 0;
}

/* A loop ends at its first exit. 0 is for one that is not known. */
static uint64_t sooner(uint64_t trips, uint64_t other)
{
    return trips && other ? MIN(trips, other) : MAX(trips, other);
}

static void find_iteration(const machine *first, const machine *last, hd_lookahead *ahead)
{
    ahead->knows_iteration = ahead->trips > 0;
    ahead->iteration = -(int64_t)ahead->trips;
    for (int number = 0; !ahead->knows_iteration && number < HD_GENERAL_REGISTERS; number++) {
        ahead->knows_iteration = (first->known & last->known) >> number & 1 &&
                                 last->values[number] - first->values[number] == LAPS;
        ahead->iteration = (int32_t)first->values[number];
    }
}

bool hd_look_ahead(const hd_flow_graph *graph, const GArray *path,
                   const hd_sampled_registers *sample, hd_lookahead *ahead)
{
    guint position = 0;
    while (position < path->len && g_array_index(path, guint, position) != sample->instruction)
        position++;
    if (position == path->len)
        return false;
    *ahead = (hd_lookahead){.streams = g_array_new(FALSE, FALSE, sizeof(hd_stream)),
                            .knows_all = true,
                            .position = position};
    machine state = {.known = UINT32_MAX};
    memcpy(state.values, sample->values, sizeof state.values);
    for (; position < path->len; position++)
        execute(&state, instruction_at(graph, path, position));
    const machine first = state;
    g_autofree sightings *all = g_new0(sightings, path->len);
    for (guint i = 0; i < LAPS * path->len; i++) {
        const hd_instruction *at = instruction_at(graph, path, i % path->len);
        sightings *own = &all[i % path->len];
        if (at->flow == HD_FLOW_BRANCH && state.knows_flags)
            own->seen[own->count++] = (uint64_t)state.compared;
        else
            own->count += hd_access_address(&at->access, state.values, state.known, sample->bias,
                                            &own->seen[own->count]);
        execute(&state, at);
    }
    for (position = 0; position < path->len; position++) {
        const hd_instruction *at = instruction_at(graph, path, position);
        const sightings *own = &all[position];
        ahead->knows_all &= !at->access.size || is_steady(own);
        if (is_steady(own) && at->access.size)
            g_array_append_vals(
                ahead->streams,
                &(hd_stream){&at->access, position, own->seen[0], own->seen[1] - own->seen[0]}, 1);
        else if (is_steady(own) && leaves_loop(graph, g_array_index(path, guint, position)))
            ahead->trips = sooner(ahead->trips, trips_until_zero(own));
    }
    find_iteration(&first, &state, ahead);
    return true;
}

void hd_lookahead_clear(hd_lookahead *ahead)
{
    g_clear_pointer(&ahead->streams, g_array_unref);
}
