/* Adds each process's log of MPI calls to the recording. */
#include "core/format/mpi_table.h"
#include "host/merge/part.h"
#include "host/mpi/mpi_log.h"

static int by_number(const void *first, const void *second)
{
    uint64_t a = (*(hd_mpi_event_record *const *)first)->number;
    uint64_t b = (*(hd_mpi_event_record *const *)second)->number;
    return (a > b) - (a < b);
}

static void add(G_GNUC_UNUSED void *state, hd_merge *merge, hd_merged_process *merged)
{
    if (!hd_segment_image_mpi(merged->image))
        return;
    hd_records table = hd_segment_image_table(merged->image, HD_KIND_MPI_EVENT, HD_OWNER_PROCESS,
                                              sizeof(hd_mpi_event_record));
    const hd_mpi_event_record *records = table.records;
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    for (uint32_t i = 0; i < table.count; i++)
        if (records[i].number && records[i].function < HEDDLE_MPI_FUNCTIONS)
            g_ptr_array_add(events, (void *)&records[i]);
    g_ptr_array_sort(events, by_number);

    int32_t rank = merged->process->rank;
    uint64_t last = 0;
    for (guint i = 0; i < events->len; i++) {
        const hd_mpi_event_record *record = events->pdata[i];
        if (record->number > last + 1)
            hd_mpi_write_gap(merge->writer,
                             &(hd_mpi_gap){rank, last, record->number - last - 1, merge->step});
        last = record->number;
        g_autofree char *arguments = g_strndup(record->arguments, sizeof record->arguments);
        hd_mpi_write_event(merge->writer,
                           &(hd_mpi_event){.rank = rank,
                                           .thread = record->thread,
                                           .number = record->number,
                                           .start_ns = merged->process->start_ns + record->start_ns,
                                           .duration_ns = (int64_t)record->duration_ns,
                                           .function = hd_mpi_descriptions[record->function].name,
                                           .site = hd_naming_mpi_site(merge->naming, record->site),
                                           .arguments = arguments,
                                           .step = merge->step});
    }
}

const hd_part hd_part_mpi_log = {.add = add, .awaits = (const uint32_t[]){HD_KIND_MPI_EVENT, 0}};
