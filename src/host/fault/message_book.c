#include "host/fault/message_book.h"

#include "core/base/hash.h"
#include "core/format/mpi_table.h"
#include "host/model/id_map.h"

/* For messages to one rank on one communicator, from a source and with a tag that may be HD_ANY. */
typedef struct {
    int64_t untaken;            /* sent and not received */
    uint32_t receives, sending; /* active operations; receives count only where they are exact */
    int32_t untaken_tag;
} entry;

struct hd_message_book {
    const GPtrArray *ranks;
    hd_id_map *index;
    GArray *entries;
    bool any_uncounted;
};

typedef struct {
    uint64_t comm;
    int32_t to, from, tag;
} address;

#define KEY_OF(at) \
    hd_hash_pair((at).comm, (uint32_t)(at).tag), (uint64_t)(at).to << 32 | (uint32_t)(at).from

static entry *reach(hd_message_book *book, address at)
{
    uint32_t id = hd_id_map_add(book->index, KEY_OF(at), book->entries->len);
    if (id == book->entries->len)
        g_array_set_size(book->entries, id + 1);
    return &g_array_index(book->entries, entry, id);
}

/* Entry 0 is blank. */
static const entry *find(const hd_message_book *book, address at)
{
    return &g_array_index(book->entries, entry, hd_id_map_find(book->index, KEY_OF(at)));
}

/* The four addresses under which a receive can ask for a message. */
static address widen(address at, int way)
{
    return (address){at.comm, at.to, way & 1 ? HD_ANY : at.from, way & 2 ? HD_ANY : at.tag};
}

static void add_receipts(hd_message_book *book, const hd_process_snapshot *snapshot)
{
    for (guint i = 0; i < snapshot->channels->len; i++) {
        const hd_channel_record *channel = &g_array_index(snapshot->channels, hd_channel_record, i);
        if (channel->received)
            reach(book, (address){channel->comm, snapshot->rank, channel->peer, channel->tag})
                ->untaken -= (int64_t)channel->received;
    }
}

static void add_sendings(hd_message_book *book, const hd_process_snapshot *snapshot)
{
    for (guint i = 0; i < snapshot->channels->len; i++) {
        const hd_channel_record *channel = &g_array_index(snapshot->channels, hd_channel_record, i);
        address at = {channel->comm, channel->peer, snapshot->rank, channel->tag};
        int64_t untaken = channel->sent ? reach(book, at)->untaken += (int64_t)channel->sent : 0;
        for (int way = 1; untaken > 0 && way < 4; way++) {
            entry *wider = reach(book, widen(at, way));
            wider->untaken += untaken;
            wider->untaken_tag = at.tag;
        }
    }
    for (guint i = 0; i < snapshot->operations->len; i++) {
        const hd_operation_record *posted =
            &g_array_index(snapshot->operations, hd_operation_record, i);
        if (posted->kind == HD_OPERATION_RECEIVE)
            reach(book, (address){posted->comm, snapshot->rank, posted->peer, posted->tag})
                ->receives++;
        for (int way = 0; posted->kind == HD_OPERATION_SEND && way < 4; way++)
            reach(book,
                  widen((address){posted->comm, posted->peer, snapshot->rank, posted->tag}, way))
                ->sending++;
    }
}

hd_message_book *hd_message_book_new(const GPtrArray *ranks)
{
    hd_message_book *book = g_new(hd_message_book, 1);
    *book =
        (hd_message_book){ranks, hd_id_map_new(), g_array_new(FALSE, TRUE, sizeof(entry)), false};
    g_array_set_size(book->entries, 1);
    for (guint rank = 0; rank < ranks->len; rank++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(ranks, rank);
        book->any_uncounted |= !snapshot || snapshot->exit_record.uncounted;
        if (snapshot)
            add_receipts(book, snapshot);
    }
    for (guint rank = 0; rank < ranks->len; rank++) {
        if (g_ptr_array_index(ranks, rank))
            add_sendings(book, g_ptr_array_index(ranks, rank));
    }
    return book;
}

void hd_message_book_free(hd_message_book *book)
{
    hd_id_map_free(book->index);
    g_array_unref(book->entries);
    g_free(book);
}

static bool is_counted(const hd_message_book *book, int32_t rank)
{
    if (rank == HD_ANY)
        return !book->any_uncounted;
    const hd_process_snapshot *snapshot =
        (guint)rank < book->ranks->len ? book->ranks->pdata[rank] : NULL;
    return snapshot && !snapshot->exit_record.uncounted;
}

hd_match hd_message_book_match(const hd_message_book *book, int32_t rank,
                               const hd_operation_record *operation)
{
    bool counted = is_counted(book, rank) && is_counted(book, operation->peer);
    if (operation->kind == HD_OPERATION_RECEIVE) {
        const entry *offer =
            find(book, (address){operation->comm, rank, operation->peer, operation->tag});
        if (!counted)
            return offer->sending ? HD_MATCH_FOUND : HD_MATCH_UNSURE;
        return offer->untaken > 0 ? HD_MATCH_FOUND : HD_MATCH_MISSING;
    }
    address at = {operation->comm, operation->peer, rank, operation->tag};
    for (int way = 0; way < 4; way++) {
        if (find(book, widen(at, way))->receives)
            return HD_MATCH_FOUND;
    }
    if (counted && find(book, at)->untaken <= 0)
        return HD_MATCH_FOUND;
    /* Any other send may have been buffered. */
    return counted && hd_mpi_descriptions[operation->function].base == HEDDLE_MPI_Ssend &&
                   find(book, at)->untaken >= find(book, at)->sending
               ? HD_MATCH_MISSING
               : HD_MATCH_UNSURE;
}

bool hd_message_book_other_tag(const hd_message_book *book, int32_t rank,
                               const hd_operation_record *receive, int32_t *tag)
{
    if (!is_counted(book, rank) || !is_counted(book, receive->peer))
        return false;
    const entry *any = find(book, (address){receive->comm, rank, receive->peer, HD_ANY});
    *tag = any->untaken_tag;
    /* A message that another posted receive will take is no mistake. */
    return any->untaken > 0 && *tag != receive->tag &&
           !find(book, (address){receive->comm, rank, receive->peer, *tag})->receives;
}
