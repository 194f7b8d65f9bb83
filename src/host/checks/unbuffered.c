/* Each rank has a list of waits, each for another rank to pass a moment of its own. A depth-first
 * search lets ranks run as far as others need them; a rank that it meets twice closes a circle. */
#include "host/checks/unbuffered.h"

#include "core/base/hash.h"

#include <stdbool.h>

typedef struct runner runner;

typedef struct {
    runner *who;
    uint64_t moment;
} mark;

typedef struct {
    uint64_t key;
    GArray *entries; /* mark */
    guint reached;   /* so many of them are known to have come */
} gathering;

typedef struct {
    uint64_t end;
    mark need;
    gathering *all_of; /* in place of `need` */
    hd_order_kind kind;
    uint32_t path;
} pending;

struct runner {
    uint64_t key;
    int32_t rank;
    GArray *waits;
    guint next;
    guint depth; /* its place on the stack, from 1; 0 if it is not there */
};

typedef struct {
    uint64_t key;
    mark posted;
} posting;

struct hd_replay {
    GPtrArray *runners;
    GHashTable *runner_by_key, *rounds, *postings;
};

static void free_runner(gpointer data)
{
    g_array_unref(((runner *)data)->waits);
    g_free(data);
}

static void free_round(gpointer data)
{
    g_array_unref(((gathering *)data)->entries);
    g_free(data);
}

hd_replay *hd_replay_new(void)
{
    hd_replay *replay = g_new(hd_replay, 1);
    *replay = (hd_replay){g_ptr_array_new_with_free_func(free_runner),
                          g_hash_table_new(g_int64_hash, g_int64_equal),
                          g_hash_table_new_full(g_int64_hash, g_int64_equal, free_round, NULL),
                          g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    return replay;
}

void hd_replay_free(hd_replay *replay)
{
    g_hash_table_unref(replay->runner_by_key);
    g_hash_table_unref(replay->rounds);
    g_hash_table_unref(replay->postings);
    g_ptr_array_unref(replay->runners);
    g_free(replay);
}

static runner *runner_of(hd_replay *replay, uint32_t launch, int32_t rank)
{
    uint64_t key = hd_hash_pair(launch, (uint32_t)rank);
    runner *found = g_hash_table_lookup(replay->runner_by_key, &key);
    if (!found) {
        found = g_new(runner, 1);
        *found =
            (runner){.key = key, .rank = rank, .waits = g_array_new(FALSE, FALSE, sizeof(pending))};
        g_hash_table_add(replay->runner_by_key, found);
        g_ptr_array_add(replay->runners, found);
    }
    return found;
}

static gathering *round_of(hd_replay *replay, uint64_t key)
{
    gathering *found = g_hash_table_lookup(replay->rounds, &key);
    if (!found) {
        found = g_new(gathering, 1);
        *found = (gathering){.key = key, .entries = g_array_new(FALSE, FALSE, sizeof(mark))};
        g_hash_table_add(replay->rounds, found);
    }
    return found;
}

static uint64_t key_of_send(mark begin)
{
    return hd_hash_pair(begin.who->key, begin.moment);
}

void hd_replay_add(hd_replay *replay, int32_t rank, const hd_order_record *record, uint32_t path)
{
    mark begin = {runner_of(replay, record->launch, rank), record->begin};
    /* A send needs its own beginning until its receive is known. */
    pending fresh = {.end = record->end, .need = begin, .kind = record->kind, .path = path};
    if (fresh.kind == HD_ORDER_RECEIVE || fresh.kind == HD_ORDER_ANY_RECEIVE) {
        fresh.need = (mark){runner_of(replay, record->launch, record->peer), record->other};
        posting known = {key_of_send(fresh.need), begin};
        g_hash_table_add(replay->postings, g_memdup2(&known, sizeof known));
    } else if (fresh.kind != HD_ORDER_SEND) {
        fresh.all_of = round_of(replay, hd_hash_pair(record->other, record->launch));
        g_array_append_val(fresh.all_of->entries, begin);
    }
    if (fresh.end && fresh.kind != HD_ORDER_ANY_RECEIVE)
        g_array_append_val(begin.who->waits, fresh);
}

static int by_end(gconstpointer a, gconstpointer b)
{
    const pending *first = a, *second = b;
    return (first->end > second->end) - (first->end < second->end);
}

static void prepare(const hd_replay *replay, runner *self)
{
    g_array_sort(self->waits, by_end);
    for (guint i = 0; i < self->waits->len; i++) {
        pending *each = &g_array_index(self->waits, pending, i);
        uint64_t key = key_of_send(each->need);
        const posting *receive = g_hash_table_lookup(replay->postings, &key);
        if (each->kind == HD_ORDER_SEND && receive)
            each->need = receive->posted;
    }
}

static pending *wait_of(const runner *self)
{
    return &g_array_index(self->waits, pending, self->next);
}

static bool is_passed(mark place)
{
    return place.who->next == place.who->waits->len || wait_of(place.who)->end > place.moment;
}

/* NULL if the wait is over. */
static const mark *unmet_need(const pending *current)
{
    gathering *all = current->all_of;
    if (!all)
        return is_passed(current->need) ? NULL : &current->need;
    while (all->reached < all->entries->len &&
           is_passed(g_array_index(all->entries, mark, all->reached)))
        all->reached++;
    return all->reached < all->entries->len ? &g_array_index(all->entries, mark, all->reached)
                                            : NULL;
}

static guint find_kind(const mark *circle, guint count, hd_order_kind kind)
{
    guint index = 0;
    while (index < count && wait_of(circle[index].who)->kind != kind)
        index++;
    return index;
}

/* Returns the runner whose wait is to be waived. */
static runner *report_circle(const mark *circle, guint count, hd_circle_found *found, void *context)
{
    guint first = find_kind(circle, count, HD_ORDER_SEND);
    first = first < count ? first : find_kind(circle, count, HD_ORDER_COLLECTIVE);
    if (first == count)
        return circle->who;
    g_autofree hd_circle_step *steps = g_new(hd_circle_step, count);
    for (guint i = 0; i < count; i++) {
        const runner *self = circle[(first + i) % count].who;
        steps[i] = (hd_circle_step){self->rank, circle[(first + i + 1) % count].who->rank,
                                    wait_of(self)->kind, wait_of(self)->path};
    }
    found(steps, count, context);
    return circle[first].who;
}

static void push(GArray *stack, mark goal)
{
    g_array_append_val(stack, goal);
    goal.who->depth = stack->len;
}

static void pop_to(GArray *stack, guint depth)
{
    for (guint i = depth; i < stack->len; i++)
        g_array_index(stack, mark, i).who->depth = 0;
    g_array_set_size(stack, depth);
}

static void step(GArray *stack, hd_circle_found *found, void *context)
{
    mark goal = g_array_index(stack, mark, stack->len - 1);
    if (is_passed(goal)) {
        pop_to(stack, stack->len - 1);
        return;
    }
    const mark *need = unmet_need(wait_of(goal.who));
    if (!need) {
        goal.who->next++;
    } else if (!need->who->depth) {
        push(stack, *need);
    } else {
        guint from = need->who->depth - 1;
        runner *waived =
            report_circle(&g_array_index(stack, mark, from), stack->len - from, found, context);
        waived->next++;
        pop_to(stack, waived->depth);
    }
}

void hd_replay_run(hd_replay *replay, hd_circle_found *found, void *context)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(mark));
    for (guint i = 0; i < replay->runners->len; i++)
        prepare(replay, g_ptr_array_index(replay->runners, i));
    for (guint i = 0; i < replay->runners->len; i++)
        for (push(stack, (mark){g_ptr_array_index(replay->runners, i), UINT64_MAX}); stack->len;)
            step(stack, found, context);
}
