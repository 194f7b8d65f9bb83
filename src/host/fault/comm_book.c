#include "host/fault/comm_book.h"

/* Members are sorted by communicator and by collectives entered, so the late ones of any
 * collective are a prefix. A node for each prefix keeps the graph linear in size. */
typedef struct {
    const hd_snapshot_comm *record;
    int32_t rank;
    hd_wait_node all, any;
} member;

struct hd_comm_book {
    GArray *members;
};

#define MEMBER(book, i) (&g_array_index((book)->members, member, i))

static int compare(const member *one, uint64_t comm, uint64_t entered)
{
    const hd_member_record *own = &one->record->member;
    if (own->comm != comm)
        return own->comm < comm ? -1 : 1;
    return (own->entered > entered) - (own->entered < entered);
}

static int by_comm_and_progress(gconstpointer a, gconstpointer b)
{
    const hd_member_record *other = &((const member *)b)->record->member;
    return compare(a, other->comm, other->entered);
}

/* The first member that is not before these. */
static guint lower_bound(const hd_comm_book *book, uint64_t comm, uint64_t entered)
{
    guint low = 0, high = book->members->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (compare(MEMBER(book, middle), comm, entered) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

hd_comm_book *hd_comm_book_new(const GPtrArray *ranks, const GArray *rank_nodes,
                               hd_wait_graph *graph)
{
    hd_comm_book *book = g_new(hd_comm_book, 1);
    book->members = g_array_new(FALSE, FALSE, sizeof(member));
    for (guint rank = 0; rank < ranks->len; rank++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(ranks, rank);
        for (guint i = 0; snapshot && i < snapshot->comms->len; i++) {
            member added = {&g_array_index(snapshot->comms, hd_snapshot_comm, i), (int32_t)rank, 0,
                            0};
            g_array_append_val(book->members, added);
        }
    }
    g_array_sort(book->members, by_comm_and_progress);
    for (guint i = 0; i < book->members->len; i++) {
        member *next = MEMBER(book, i);
        next->all = hd_wait_graph_add(graph, true);
        next->any = hd_wait_graph_add(graph, false);
        hd_wait_graph_link(graph, next->all, g_array_index(rank_nodes, hd_wait_node, next->rank));
        hd_wait_graph_link(graph, next->any, g_array_index(rank_nodes, hd_wait_node, next->rank));
        if (i > 0 && next[-1].record->member.comm == next->record->member.comm) {
            hd_wait_graph_link(graph, next->all, next[-1].all);
            hd_wait_graph_link(graph, next->any, next[-1].any);
        }
    }
    return book;
}

void hd_comm_book_free(hd_comm_book *book)
{
    g_array_unref(book->members);
    g_free(book);
}

hd_wait_node hd_comm_book_node(const hd_comm_book *book, uint64_t comm, uint64_t number, bool all)
{
    guint first = lower_bound(book, comm, 0), end = lower_bound(book, comm, number);
    if (end == first)
        return HD_WAIT_FREE;
    const member *last = MEMBER(book, end - 1);
    guint known = lower_bound(book, comm, UINT64_MAX) - first;
    guint size = (guint)last->record->member.members;
    /* More than its size would mean that two communicators share an id. */
    if (known > size || (!all && known < size))
        return HD_WAIT_FREE;
    return all ? last->all : last->any;
}

hd_rank_set *hd_comm_book_late(const hd_comm_book *book, uint64_t comm, uint64_t number)
{
    hd_rank_set *late = hd_rank_set_new();
    for (guint i = lower_bound(book, comm, 0), end = lower_bound(book, comm, number); i < end; i++)
        hd_rank_set_add(late, MEMBER(book, i)->rank);
    return late;
}

const hd_snapshot_comm *hd_comm_book_find(const hd_comm_book *book, uint64_t comm)
{
    guint first = lower_bound(book, comm, 0);
    return first < lower_bound(book, comm, UINT64_MAX) ? MEMBER(book, first)->record : NULL;
}
