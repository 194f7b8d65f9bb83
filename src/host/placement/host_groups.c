#include "host/placement/host_groups.h"

#include "core/base/hash.h"
#include "host/model/id_map.h"

/* Hosts are alike only if their threads waited about as much, in steps of this part of the run. */
#define WAIT_STEP 0.1

typedef struct {
    hd_host_group group;
    uint32_t first_host; /* its place among the step's */
    uint64_t likeness;
    uint32_t wait_steps;
} candidate;

typedef struct {
    const hd_rank_set *ranks;
    GArray *candidates;
    uint32_t next_host;
    hd_host_group_visitor *visit;
    void *context;
} choice;

static void clear_candidate(void *own)
{
    g_clear_pointer(&((candidate *)own)->group.ranks, g_array_unref);
}

static void survey_host(const hd_host *host, void *context)
{
    choice *made = context;
    candidate found = {{1, hd_rank_set_new()}, made->next_host++, 0, 0};
    found.likeness =
        hd_hash_bytes(host->facts.quota_us, &host->facts.online, sizeof host->facts.online);
    double step_ns = WAIT_STEP * (double)MAX(hd_host_span_ns(host), 1);
    for (guint i = 0; i < host->threads->len; i++) {
        const hd_placed_thread *thread = HD_THREAD_OF(host, i);
        int32_t rank = HD_PROCESS_OF(host, thread->process)->rank;
        if (made->ranks && !hd_rank_set_contains(made->ranks, rank))
            continue;
        hd_rank_set_add(found.group.ranks, rank);
        found.likeness =
            hd_hash_bytes(found.likeness, &thread->allowed, (host->processors->len + 7) / 8);
        found.wait_steps = MAX(found.wait_steps,
                               (uint32_t)MIN((double)thread->queued_ns / step_ns, 1 / WAIT_STEP));
    }
    if (found.group.ranks->len)
        g_array_append_val(made->candidates, found);
    else
        clear_candidate(&found);
}

static int most_telling_first(const void *a, const void *b)
{
    const candidate *first = a, *second = b;
    if (first->wait_steps != second->wait_steps)
        return first->wait_steps > second->wait_steps ? -1 : 1;
    return (first->group.hosts < second->group.hosts) - (first->group.hosts > second->group.hosts);
}

/* A host that joins a group is left to stand for none, and so sorts last. */
static void join_alike(GArray *candidates, guint most)
{
    g_autoptr(hd_id_map) leaders = hd_id_map_new();
    guint groups = 0;
    for (guint i = 0; i < candidates->len; i++) {
        candidate *own = &g_array_index(candidates, candidate, i);
        guint number = hd_id_map_add(leaders, own->likeness, own->wait_steps, i + 1) - 1;
        groups += number == i;
        if (number == i)
            continue;
        hd_host_group *group = &g_array_index(candidates, candidate, number).group;
        group->hosts++;
        hd_rank_set_add_all(group->ranks, own->group.ranks);
        own->group.hosts = own->wait_steps = 0;
    }
    g_array_sort(candidates, most_telling_first);
    g_array_set_size(candidates, MIN(groups, most));
}

static void visit_if_chosen(const hd_host *host, void *context)
{
    choice *made = context;
    for (guint i = 0; i < made->candidates->len; i++) {
        const candidate *chosen = &g_array_index(made->candidates, candidate, i);
        if (chosen->first_host == made->next_host)
            made->visit(host, &chosen->group, made->context);
    }
    made->next_host++;
}

bool hd_each_host_group(hd_recording *step, const hd_rank_set *ranks, guint most,
                        hd_host_group_visitor *visit, void *context, uint32_t *count,
                        GError **error)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
    g_array_set_clear_func(candidates, clear_candidate);
    choice made = {ranks, candidates, 0, visit, context};
    uint32_t all;
    if (!hd_each_host(step, HD_ALL_HOSTS, survey_host, &made, &all, error))
        return false;
    *count = candidates->len;
    if (candidates->len > most)
        join_alike(candidates, most);
    made.next_host = 0;
    return hd_each_host(step, HD_ALL_HOSTS, visit_if_chosen, &made, &all, error);
}
