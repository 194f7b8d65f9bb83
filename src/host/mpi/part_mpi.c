/* Adds each process's MPI profile to the recording. */
#include "core/format/mpi_table.h"
#include "host/merge/checkpoint_index.h"
#include "host/merge/part.h"
#include "host/mpi/mpi_calls.h"
#include "host/mpi/mpi_matrix.h"

#include <string.h>

static hd_records sites_of(hd_segment_image *image, uint32_t thread)
{
    return hd_segment_image_table(image, HD_KIND_MPI_SITE, thread, sizeof(hd_mpi_site_record));
}

static bool is_used(const hd_mpi_site_record *record)
{
    return record->function < HEDDLE_MPI_FUNCTIONS && (record->calls || record->bytes);
}

static void foresee(hd_merge *merge, const hd_merged_process *merged)
{
    uint32_t threads = hd_segment_image_threads(merged->image).count;
    for (uint32_t thread = 0; thread < threads; thread++) {
        hd_records table = sites_of(merged->image, thread);
        const hd_mpi_site_record *records = table.records;
        for (uint32_t i = 0; i < table.count; i++) {
            if (is_used(&records[i]))
                hd_naming_extend(merge->naming, 0, records[i].site);
        }
    }
}

static void add_sites(hd_merge *merge, hd_records table, hd_mpi_profile *own)
{
    const hd_mpi_site_record *records = table.records;
    for (uint32_t i = 0; i < table.count; i++) {
        const hd_mpi_site_record *record = &records[i];
        if (!is_used(record))
            continue;
        hd_mpi_tally tally = {.function = (heddle_mpi_function)record->function,
                              .site = hd_naming_mpi_site(merge->naming, record->site),
                              .calls = record->calls,
                              .bytes = record->bytes,
                              .time_ns = hd_mpi_site_time_ns(record),
                              .sampled_calls = record->calls - record->timed_calls};
        memcpy(tally.sizes, record->sizes, sizeof tally.sizes);
        hd_mpi_profile_add(own, &tally);
    }
}

static void note_traffic(const hd_merged_process *merged, uint32_t thread)
{
    hd_records table =
        hd_segment_image_table(merged->image, HD_KIND_MPI_PEER, thread, sizeof(hd_mpi_peer_record));
    for (uint32_t i = 0; i < table.count; i++) {
        const hd_mpi_peer_record *peer = (const hd_mpi_peer_record *)table.records + i;
        if (!peer->messages || peer->rank < 0 || peer->rank >= HD_RANKS_MAX)
            continue;
        int32_t own = merged->process->rank, other = merged->first_rank + peer->rank;
        hd_mpi_traffic traffic = {peer->fetched ? other : own, peer->fetched ? own : other,
                                  peer->messages, peer->bytes};
        HD_BUFFER_PUT(merged->note, traffic);
    }
}

/* The sum over the processes so far; NULL until one has used MPI. */
typedef hd_mpi_profile *totals;

static void *begin(G_GNUC_UNUSED hd_merge *merge)
{
    return g_new0(totals, 1);
}

static void add(G_GNUC_UNUSED void *state, hd_merge *merge, hd_merged_process *merged)
{
    const heddle_mpi_identity *identity = hd_segment_image_mpi(merged->image);
    if (!identity)
        return;
    g_autoptr(hd_mpi_profile) own = hd_mpi_profile_new();
    for (uint32_t thread = 0; thread < merged->threads->len; thread++)
        add_sites(merge, sites_of(merged->image, thread), own);
    HD_BUFFER_PUT(merged->note, *identity);
    hd_buffer_put_number(merged->note, own->rows->len);
    for (guint i = 0; i < own->rows->len; i++)
        HD_BUFFER_PUT(merged->note, hd_mpi_profile_row(own, i)->total);
    if (own->rows->len) {
        g_autoptr(GByteArray) blob = hd_mpi_pack_rank(own);
        hd_buffer_put_block(merged->note, blob->data, blob->len);
    }
    for (uint32_t thread = 0; thread < merged->threads->len; thread++)
        note_traffic(merged, thread);
}

static void collect(void *state, hd_merge *merge, const hd_merged_process *merged, hd_buffer *note)
{
    totals *all = state;
    const heddle_mpi_identity *identity = HD_BUFFER_TAKE(note, heddle_mpi_identity);
    if (!*all) {
        *all = hd_mpi_profile_new();
        hd_mpi_write_start(merge->writer, merge->step, identity);
        if (merge->step > 1)
            hd_mpi_index_traffic(merge->writer);
    }
    int32_t rank = merged->process->rank;
    uint64_t rows = hd_buffer_take_number(note);
    for (uint64_t i = 0; i < rows; i++)
        hd_rank_set_add(hd_mpi_profile_add(*all, HD_BUFFER_TAKE(note, hd_mpi_tally))->ranks, rank);
    if (rows) {
        hd_buffer blob = hd_buffer_take_block(note);
        hd_mpi_write_rank(merge->writer, merge->step, rank, blob.next, hd_buffer_size(&blob));
    }
    while (hd_buffer_size(note))
        hd_mpi_write_traffic(merge->writer, merge->step, HD_BUFFER_TAKE(note, hd_mpi_traffic));
}

static void end(void *state, hd_merge *merge)
{
    totals *all = state;
    if (*all) {
        hd_mpi_write_totals(merge->writer, merge->step, *all);
        hd_mpi_profile_free(*all);
    }
    g_free(all);
}

const hd_part hd_part_mpi = {
    .begin = begin,
    .add = add,
    .end = end,
    .sharing = &(const hd_sharing){.foresee = foresee, .collect = collect, .discard = g_free}};
