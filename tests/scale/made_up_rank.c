#include "made_up_rank.h"

#include "core/base/attributes.h"
#include "core/format/crash.h"
#include "core/format/lateness.h"
#include "core/format/mpi_records.h"
#include "core/format/mpi_table.h"
#include "core/job/checkpoint.h"
#include "core/os/memory.h"
#include "core/tally/texts.h"
#include "core/tally/values.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#define SEGMENT_BYTES (1UL << 30)
#define WALL_NS (60 * HD_SECOND)
#define WORK_NS (33 * HD_SECOND)
#define EXTRA_WORK_NS (18 * HD_SECOND)
#define HALO_NS (3 * HD_SECOND)
#define BIN_NS (16 * HD_MILLISECOND)
#define SAMPLE_NS (5 * HD_MILLISECOND)
#define STEPS 2400
#define PEERS 6
#define HALO_BYTES 4096
#define LEAD_UPS 3000

struct made_up_rank {
    const made_up_job *job;
    hd_segment segment;
    struct {
        hd_tree tree;
        hd_texts texts;
        hd_totals totals;
        hd_values values;
    } tables;
    hd_node_id *node_of_call;
    GArray *draws; /* uint32_t: totals of the thread in hand, each as often as its time warrants */
    uint64_t chance;
    int rank;
    uint64_t work_ns; /* of the first thread */
};

made_up_rank *made_up_rank_new(const made_up_job *job)
{
    made_up_rank *made = g_new0(made_up_rank, 1);
    made->job = job;
    made->segment = (hd_segment){hd_os_map(SEGMENT_BYTES), SEGMENT_BYTES};
    made->node_of_call = g_new(hd_node_id, job->program.calls->len);
    made->draws = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return made;
}

void made_up_rank_free(made_up_rank *made)
{
    hd_os_unmap(made->segment.header, SEGMENT_BYTES);
    g_free(made->node_of_call);
    g_array_unref(made->draws);
    g_free(made);
}

static hd_table table_of(made_up_rank *made, uint32_t kind, uint32_t owner, uint32_t size,
                         uint32_t limit)
{
    hd_table table;
    hd_table_init(&table, &made->segment, kind, owner, size, limit);
    return table;
}

static void *only_record(made_up_rank *made, uint32_t kind, uint32_t owner, uint32_t size)
{
    hd_table table = table_of(made, kind, owner, size, 1);
    return hd_table_reach(&table, 0);
}

static void start_segment(made_up_rank *made)
{
    const made_up_job *job = made->job;
    hd_segment_header *header = made->segment.header;
    memset(header, 0, header->used);
    memset(&made->tables, 0, sizeof made->tables);
    memset(made->node_of_call, 0, job->program.calls->len * sizeof(hd_node_id));
    *header = (hd_segment_header){.version = HD_SEGMENT_VERSION,
                                  .header_size = sizeof *header,
                                  .used = sizeof *header,
                                  .run_id = job->run_id,
                                  .start_epoch_ns = job->start_epoch_ns,
                                  .start_monotonic_ns = HD_SECOND,
                                  .pid = 1000 + made->rank % job->ranks_per_host,
                                  .parent_pid = 999,
                                  .rank = made->rank,
                                  .ranks = job->ranks,
                                  .program = "app"};
    memcpy(header->magic, HD_SEGMENT_MAGIC, sizeof header->magic);
    g_snprintf(header->host, sizeof header->host, "node%05d", made->rank / job->ranks_per_host);
    g_strlcpy(header->parts, job->folder, sizeof header->parts);
    hd_tree_init(&made->tables.tree, &made->segment, HD_TREE_NODES_MAX);
    hd_values_init(&made->tables.values, &made->segment);
    hd_texts_init(&made->tables.texts, &made->segment);
    hd_table modules =
        table_of(made, HD_KIND_MODULE, HD_OWNER_PROCESS, sizeof(hd_module_record), MODULES);
    for (uint32_t module = MODULE_PROGRAM; module < MODULES; module++) {
        hd_module_record *record = hd_table_reach(&modules, module);
        *record = job->program.modules[module];
        record->path = hd_texts_add(&made->tables.texts, job->program.module_paths[module]);
    }
}

/* It recurses, a few dozen deep at most. */
static hd_node_id node_of(made_up_rank *made, const made_up_call *call)
{
    hd_node_id *above = &made->node_of_call[call->caller];
    if (call->caller && !*above)
        *above =
            node_of(made, &g_array_index(made->job->program.calls, made_up_call, call->caller));
    return hd_tree_child(&made->tables.tree, *above, call->frame);
}

static const made_up_call *leaf_at(const made_up_rank *made, uint32_t leaf)
{
    return &g_array_index(made->job->program.leaves, made_up_call, leaf);
}

static void charge(made_up_rank *made, hd_node_id path, hd_state state, uint64_t time_ns)
{
    uint32_t index = hd_totals_find(&made->tables.totals, &made->tables.tree, path, path, state);
    hd_total_record *total = hd_totals_at(&made->tables.totals, index);
    uint64_t samples = time_ns / SAMPLE_NS + 1;
    total->time_ns += time_ns;
    total->cpu_ns += time_ns - draw(&made->chance, (uint32_t)(time_ns / 100));
    total->samples += samples;
    for (uint64_t i = 0; i < samples; i++)
        g_array_append_val(made->draws, index);
}

/* A few leaves take most of the time. Each rank meets them in an order of its own. */
static uint64_t add_work(made_up_rank *made, bool is_late)
{
    const made_up_program *program = &made->job->program;
    double scale = WORK_NS / (log(program->common) + 1);
    uint32_t first = draw(&made->chance, program->common),
             others = program->leaves->len - program->common;
    uint64_t work_ns = 0;
    for (uint32_t i = 0; i < program->common + program->rare; i++) {
        uint32_t leaf = i < program->common ? (first + i) % program->common
                                            : program->common + draw(&made->chance, others);
        uint64_t time_ns = (uint64_t)(scale / (MIN(leaf, program->common) + 1) *
                                      (0.9 + 1e-7 * draw(&made->chance, 2000000))) +
                           (is_late && leaf == 0 ? EXTRA_WORK_NS : 0);
        charge(made, node_of(made, leaf_at(made, leaf)), HD_STATE_WORK, time_ns);
        work_ns += time_ns;
    }
    return work_ns;
}

static hd_node_id add_call(made_up_rank *made, hd_table *sites, heddle_mpi_function function,
                           uint64_t bytes, uint64_t time_ns)
{
    const made_up_call *site = leaf_at(made, (1 + sites->count) % made->job->program.common);
    hd_mpi_site_record *record = hd_table_append(sites, 1, NULL);
    *record = (hd_mpi_site_record){.site = site->frame,
                                   .function = function,
                                   .calls = STEPS,
                                   .bytes = STEPS * bytes,
                                   .timed_calls = STEPS,
                                   .timed_ns = time_ns};
    record->sizes[hd_mpi_size_bin(bytes)] = bytes ? STEPS : 0;
    hd_node_id path = hd_tree_child(&made->tables.tree, node_of(made, site),
                                    hd_frame_of_kind(HD_FRAME_MPI, function, 0));
    charge(made, path, HD_STATE_MPI, time_ns);
    return path;
}

static void add_rounds(made_up_rank *made, uint64_t stay_ns)
{
    hd_table rounds =
        table_of(made, HD_KIND_ROUND, HD_OWNER_PROCESS, sizeof(hd_round_record), HD_ROUNDS_MAX);
    for (uint32_t slot = 0; slot < HD_ROUND_SLOTS; slot++)
        *(hd_round_record *)hd_table_reach(&rounds, slot) =
            (hd_round_record){.comm = 1,
                              .slot = slot,
                              .members = (uint32_t)made->job->ranks,
                              .calls = STEPS / HD_ROUND_SLOTS,
                              .stay_ns = stay_ns / HD_ROUND_SLOTS + draw(&made->chance, 1000),
                              .drawn_stay_ns = stay_ns / STEPS,
                              .lead_ns = (made->work_ns + HALO_NS) / HD_ROUND_SLOTS,
                              .lead_mpi_ns = HALO_NS / HD_ROUND_SLOTS,
                              .lead_own_ns = made->work_ns / HD_ROUND_SLOTS};
}

static uint32_t draw_total(made_up_rank *made)
{
    return g_array_index(made->draws, uint32_t, draw(&made->chance, made->draws->len));
}

/* Returns the path of the collective. */
static hd_node_id add_mpi(made_up_rank *made)
{
    *(heddle_mpi_identity *)only_record(made, HD_KIND_MPI_IDENTITY, HD_OWNER_PROCESS,
                                        sizeof(heddle_mpi_identity)) =
        (heddle_mpi_identity){HEDDLE_MPI_ABI_MPICH, HEDDLE_MPI_MPICH, {1, 0, 0}, "Emulated MPI"};
    hd_table log = table_of(made, HD_KIND_LEAD_UP, 0, sizeof(hd_lead_up_record), HD_LEAD_UPS_MAX);
    for (uint32_t i = 0; i < LEAD_UPS; i++)
        *(hd_lead_up_record *)hd_table_reach(&log, i) = (hd_lead_up_record){
            1 + i * STEPS / LEAD_UPS % HD_ROUND_SLOTS,
            hd_totals_at(&made->tables.totals, draw_total(made))->path, made->work_ns / LEAD_UPS};

    hd_table sites = table_of(made, HD_KIND_MPI_SITE, 0, sizeof(hd_mpi_site_record), UINT16_MAX);
    hd_table peers = table_of(made, HD_KIND_MPI_PEER, 0, sizeof(hd_mpi_peer_record), UINT16_MAX);
    int ranks = made->job->ranks, side = (int)cbrt(ranks);
    const int steps[PEERS] = {1, -1, side, -side, side * side, -side * side};
    for (int i = 0; i < PEERS; i++) {
        add_call(made, &sites, HEDDLE_MPI_Irecv, HALO_BYTES, HALO_NS / PEERS / 10);
        add_call(made, &sites, HEDDLE_MPI_Isend, HALO_BYTES, HALO_NS / PEERS / 10);
        add_call(made, &sites, HEDDLE_MPI_Wait, 0, HALO_NS / PEERS / 10 * 8);
        *(hd_mpi_peer_record *)hd_table_append(&peers, 1, NULL) = (hd_mpi_peer_record){
            (made->rank + steps[i] + ranks) % ranks, 0, STEPS, (uint64_t)STEPS * HALO_BYTES};
    }
    uint64_t stay_ns = WALL_NS - made->work_ns - HALO_NS;
    add_rounds(made, stay_ns);
    return add_call(made, &sites, HEDDLE_MPI_Allreduce, sizeof(double), stay_ns);
}

/* Each total has a miss for each microsecond. Ranks differ in which metrics they use, and in what
 * order. The odd ones also have misses at a path without time, and send their number of packets. */
static void add_counters(made_up_rank *made)
{
    static const hd_metric misses = {"cache-misses", "cache misses", "a test", HD_UNIT_COUNT,
                                     HD_METRIC_SAMPLED},
                           packets = {"packets", "packets", "a test", HD_UNIT_COUNT,
                                      HD_METRIC_EXACT};
    hd_values *values = &made->tables.values;
    hd_totals *totals = &made->tables.totals;
    if (made->rank % 2) {
        hd_frame frame =
            hd_frame_of_kind(HD_FRAME_AGENT, hd_texts_add(&made->tables.texts, "brief"), 0);
        hd_node_id path = hd_tree_child(&made->tables.tree, HD_NODE_ROOT, frame);
        *hd_values_exact(values, &packets, path) += made->rank;
        *hd_values_sampled(values, &misses, totals,
                           hd_totals_find(totals, &made->tables.tree, path, path, HD_STATE_WORK)) +=
            7;
    }
    for (uint32_t i = 0; i < totals->records.count; i++)
        *hd_values_sampled(values, &misses, totals, i) +=
            hd_totals_at(totals, i)->time_ns / HD_MICROSECOND;
}

static void add_thread(made_up_rank *made, uint32_t number, hd_thread_record *thread)
{
    memset(&made->tables.totals, 0, sizeof made->tables.totals);
    hd_totals_init(&made->tables.totals, &made->segment, number, HD_TOTALS_MAX);
    g_array_set_size(made->draws, 0);
    made->work_ns = add_work(made, number == 0 && made->rank == made->job->ranks / 3);
    hd_node_id last;
    if (number == 0) {
        last = add_mpi(made);
    } else {
        hd_frame idle = hd_marker_frame(HD_MARKER_IDLE);
        last = hd_tree_child(&made->tables.tree, HD_NODE_ROOT, idle);
        charge(made, last, HD_STATE_IDLE, WALL_NS - made->work_ns);
    }
    if (made->job->counters)
        add_counters(made);
    *thread = (hd_thread_record){.flags = HD_THREAD_ALIVE,
                                 .started = 1,
                                 .bin_ns = BIN_NS,
                                 .samples = made->draws->len,
                                 .complete = made->draws->len,
                                 .last_path = last};
    hd_table bins = table_of(made, HD_KIND_BIN, number, sizeof(hd_bin_record), HD_TIMELINE_BINS);
    for (uint32_t i = 0; i < WALL_NS / BIN_NS; i++)
        *(hd_bin_record *)hd_table_reach(&bins, i) =
            (hd_bin_record){draw_total(made), HD_BIN_FULL, HD_BIN_FULL};
    if (made->job->terminated)
        *(hd_stack_record *)only_record(made, HD_KIND_STACK, number, sizeof(hd_stack_record)) =
            (hd_stack_record){.root = last, .fresh = true};
}

int made_up_rank_write(made_up_rank *made, int rank)
{
    const made_up_job *job = made->job;
    made->rank = rank;
    made->chance = (uint64_t)(rank + 1) << 32;
    start_segment(made);
    hd_table threads =
        table_of(made, HD_KIND_THREAD, HD_OWNER_PROCESS, sizeof(hd_thread_record), UINT16_MAX);
    for (uint32_t number = 0; number < (uint32_t)job->threads; number++)
        add_thread(made, number, hd_table_reach(&threads, number));
    hd_exit_record *exit_record =
        only_record(made, HD_KIND_EXIT_RECORD, HD_OWNER_PROCESS, sizeof *exit_record);
    exit_record->mpi_phase = HD_MPI_STARTED;

    hd_segment_header *header = made->segment.header;
    header->alive_ns = WALL_NS - HD_SECOND;
    int result = job->older_slot ? hd_checkpoint_write(header, HD_SLOT_EVEN) : 0;
    header->alive_ns = WALL_NS;
    header->ending = job->terminated ? HD_ENDING_SIGNAL : HD_ENDING_EXIT;
    header->ending_signal = job->terminated ? SIGTERM : 0;
    exit_record->mpi_phase = job->terminated ? HD_MPI_STARTED : HD_MPI_FINALIZING;
    exit_record->snapshot_epoch_ns = job->terminated ? job->start_epoch_ns + WALL_NS : 0;
    return result ? result : hd_checkpoint_write(header, HD_SLOT_FINAL);
}
