#include "host/merge/passes.h"

#include "host/merge/parts.h"
#include "host/segment/first_frames.h"
#include "host/store/sums.h"
#include "host/store/thread_codec.h"
#include "host/util/progress.h"

#include <stdlib.h>
#include <string.h>

#define NO_SOURCE UINT32_MAX
#define READ_AHEAD 4

typedef struct {
    hd_merge *merge;
    hd_workers *workers;
    const hd_plan *plan;
    hd_gaps *gaps;
    const hd_job_frame *frame;

    hd_parts *parts;
    hd_costs *exact; /* the sums of the exact metrics; the job has those of the sampled ones */
    bool has_prefetched;
    hd_process process; /* a helper's process in hand */
} member;

hd_process hd_process_of(const hd_index_entry *entry, const hd_job_frame *frame)
{
    uint64_t start_ns = entry->start_epoch_ns - MIN(entry->start_epoch_ns, frame->start_epoch_ns);
    return (hd_process){.rank = frame->has_ranks ? entry->rank : 0,
                        .pid = entry->pid,
                        .host = entry->host,
                        .program = entry->program,
                        .start_ns = start_ns,
                        .end_ns = start_ns + entry->alive_ns,
                        .ending = entry->ending,
                        .ending_signal = entry->ending_signal,
                        .step = frame->has_ranks ? entry->step : 1};
}

static bool leads(const member *self)
{
    return self->workers->member == 0;
}

static const hd_index_entry *entry_at(const member *self, uint32_t index)
{
    return g_ptr_array_index(self->plan->entries, index);
}

/* NULL for a process that is not counted, or that has no whole checkpoint. After a failure nothing
 * more is read, so that the second pass meets no image that the first has missed. */
static hd_segment_image *read_image(const member *self, uint32_t index, uint32_t *source_number)
{
    const hd_index_entry *entry = entry_at(self, index);
    const hd_index_source *source;
    bool is_wanted =
        !self->merge->failure && !(self->frame->has_ranks && entry->rank == HD_NO_RANK);
    hd_segment_image *image =
        is_wanted ? hd_checkpoint_index_read(entry, &source, &self->merge->failure) : NULL;
    if (source_number)
        *source_number =
            image ? (uint32_t)(source - (hd_index_source *)entry->sources->data) : NO_SOURCE;
    return image;
}

/* Keeps a few checkpoints after `index` on their way. */
static void read_ahead(const member *self, hd_batch batch, uint32_t index)
{
    for (uint32_t next = index + (index == batch.first ? 1 : READ_AHEAD);
         next <= index + READ_AHEAD && next < batch.end; next++)
        hd_checkpoint_index_read_ahead(entry_at(self, next));
}

static hd_merged_process take_up(member *self, uint32_t index, hd_segment_image *image)
{
    const hd_index_entry *entry = entry_at(self, index);
    if (image)
        hd_naming_use(self->merge->naming, image);
    if (!leads(self))
        self->process = hd_process_of(entry, self->frame);
    return (hd_merged_process){
        .index = self->frame->first_process + index,
        .process = leads(self) ? &g_array_index(self->merge->job->processes, hd_process, index)
                               : &self->process,
        .image = image,
        .first_rank = entry->first_rank};
}

static void survey(member *self, uint32_t index, hd_segment_image *kept)
{
    g_autoptr(hd_segment_image) image = kept ? kept : read_image(self, index, NULL);
    hd_merged_process merged = take_up(self, index, image);
    if (image)
        hd_parts_survey(self->parts, &merged);
}

static void agree_on_paths(hd_path_table *path_table, hd_workers *workers)
{
    g_autoptr(GByteArray) questions = g_byte_array_new();
    g_autoptr(GByteArray) news = g_byte_array_new();
    hd_path_table_take_questions(path_table, questions);
    hd_workers_gather(workers, questions);
    if (workers->member == 0)
        hd_path_table_answer(path_table, hd_buffer_open(questions), news);
    g_autoptr(GByteArray) heard = hd_workers_broadcast(workers, news);
    if (workers->member != 0)
        hd_path_table_hear(path_table, hd_buffer_open(heard));
}

/* From the first process with a frame that is new to it, a helper must wait for the leader. */
static void survey_batch(member *self, hd_batch batch)
{
    hd_path_table *path_table = hd_naming_path_table(self->merge->naming);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (uint32_t index = batch.first; index < batch.end; index++) {
        read_ahead(self, batch, index);
        g_autoptr(hd_segment_image) image = read_image(self, index, NULL);
        hd_merged_process merged = take_up(self, index, image);
        if (image && leads(self) && !self->has_prefetched) {
            hd_prefetch_symbols(self->merge->naming, image);
            self->has_prefetched = true;
        }
        if (image)
            hd_parts_foresee(self->parts, &merged);
        if (hd_path_table_has_questions(path_table))
            g_ptr_array_add(waiting,
                            waiting->len < self->plan->batch_size ? g_steal_pointer(&image) : NULL);
        else if (image)
            hd_parts_survey(self->parts, &merged);
    }
    if (self->workers->size > 1)
        agree_on_paths(path_table, self->workers);
    for (guint i = 0; i < waiting->len; i++)
        survey(self, batch.end - waiting->len + i, g_ptr_array_index(waiting, i));
}

static void hand_over_metrics(void *metrics, GByteArray *bytes)
{
    hd_buffer_put_block(bytes, hd_metric_at(metrics, 0),
                        ((hd_metrics *)metrics)->len * sizeof(hd_metric));
}

static void take_over_metrics(void *metrics, hd_buffer *buffer)
{
    for (hd_buffer more = hd_buffer_take_block(buffer); hd_buffer_size(&more);)
        hd_metrics_add(metrics, HD_BUFFER_TAKE(&more, hd_metric));
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const hd_metric *)a)->name, ((const hd_metric *)b)->name);
}

/* The first `known` metrics keep their ids, which earlier steps have stored. The others are
 * numbered by name, so it does not matter who met which first. */
static void agree_on_metrics(member *self, guint known)
{
    hd_job *job = self->merge->job;
    hd_workers_reduce(self->workers, hand_over_metrics, take_over_metrics, job->metrics);
    qsort(&g_array_index(job->metrics, hd_metric, known), job->metrics->len - known,
          sizeof(hd_metric), by_name);
    g_autoptr(GByteArray) own = g_byte_array_new();
    hand_over_metrics(job->metrics, own);
    g_autoptr(GByteArray) agreed = hd_workers_broadcast(self->workers, own);
    hd_buffer all = hd_buffer_open(agreed);
    take_over_metrics(g_array_set_size(job->metrics, known), &all);

    hd_costs_unref(job->costs);
    job->costs = hd_costs_new(hd_metrics_width(job->metrics, HD_METRIC_SAMPLED));
    self->exact = hd_costs_new(hd_metrics_width(job->metrics, HD_METRIC_EXACT));
}

static void gather_failures(member *self)
{
    g_autoptr(GByteArray) messages = g_byte_array_new();
    if (self->merge->failure)
        hd_buffer_put_text(messages, self->merge->failure->message);
    hd_workers_gather(self->workers, messages);
    if (leads(self) && !self->merge->failure && messages->len)
        hd_fail(&self->merge->failure, "%s", (const char *)messages->data);
}

static void sum_costs(member *self, const hd_merged_process *merged)
{
    hd_costs_add_all(self->exact, merged->exact);
    for (guint i = 0; i < merged->threads->len; i++) {
        const hd_costs *costs = g_array_index(merged->threads, hd_thread_profile, i).costs;
        for (guint j = 0; j < costs->len; j++) {
            const hd_cost *cost = hd_cost_at(costs, j);
            if (!cost->path)
                continue;
            hd_costs_add(self->merge->job->costs, cost, costs->width);
            merged->process->state_ns[cost->state] += cost->time_ns;
            merged->process->cpu_ns += cost->cpu_ns;
        }
    }
}

static void store(member *self, const hd_merged_process *merged, uint32_t source, hd_buffer threads,
                  hd_buffer exact)
{
    const hd_index_entry *entry = entry_at(self, merged->index - self->frame->first_process);
    hd_writer_add_profile(self->merge->writer, merged->index, HD_METRIC_SAMPLED, threads);
    hd_writer_add_profile(self->merge->writer, merged->index, HD_METRIC_EXACT, exact);
    hd_gaps_add(self->gaps, merged->process, entry,
                source == NO_SOURCE ? NULL
                                    : &g_array_index(entry->sources, hd_index_source, source));
    hd_progress_advance(1);
}

/* A helper appends to `results` what collect_result takes. */
static void add(member *self, uint32_t index, GByteArray *results)
{
    uint32_t source;
    g_autoptr(hd_segment_image) image = read_image(self, index, &source);
    g_autoptr(GArray) threads = hd_thread_profiles_new();
    hd_merged_process merged = take_up(self, index, image);
    g_autoptr(GArray) exact = hd_thread_profiles_new();
    merged.threads = threads;
    merged.exact = hd_thread_profiles_add(exact, self->exact->width)->costs;
    if (!leads(self)) {
        hd_buffer_put_number(results, index);
        hd_buffer_put_number(results, source);
        hd_buffer_put_number(results, hd_parts_need_leader_for(image));
    }
    if (image)
        hd_parts_add(self->parts, &merged, results);
    sum_costs(self, &merged);
    g_autoptr(GByteArray) packed = hd_threads_pack(threads);
    g_autoptr(GByteArray) packed_exact =
        merged.exact->len ? hd_threads_pack(exact) : g_byte_array_new();
    if (leads(self)) {
        store(self, &merged, source, hd_buffer_open(packed), hd_buffer_open(packed_exact));
    } else {
        HD_BUFFER_PUT(results, *merged.process);
        hd_buffer_put_block(results, packed->data, packed->len);
        hd_buffer_put_block(results, packed_exact->data, packed_exact->len);
    }
}

static void collect_result(member *self, hd_buffer *results)
{
    uint32_t index = (uint32_t)hd_buffer_take_number(results);
    uint32_t source = (uint32_t)hd_buffer_take_number(results);
    g_autoptr(hd_segment_image) image =
        hd_buffer_take_number(results) ? read_image(self, index, NULL) : NULL;
    hd_merged_process merged = take_up(self, index, image);
    if (source != NO_SOURCE)
        hd_parts_collect(self->parts, &merged, results);
    hd_process counted = *HD_BUFFER_TAKE(results, hd_process);
    counted.host = merged.process->host;
    counted.program = merged.process->program;
    *merged.process = counted;
    hd_buffer threads = hd_buffer_take_block(results);
    store(self, &merged, source, threads, hd_buffer_take_block(results));
}

static void add_batch(member *self, hd_batch batch)
{
    g_autoptr(GByteArray) results = g_byte_array_new();
    for (uint32_t index = batch.first; index < batch.end; index++) {
        read_ahead(self, batch, index);
        add(self, index, results);
    }
    hd_workers_gather(self->workers, results);
    for (hd_buffer left = hd_buffer_open(results); leads(self) && hd_buffer_size(&left);)
        collect_result(self, &left);
}

static void hand_over_costs(void *sums, GByteArray *bytes)
{
    hd_costs_put(sums, bytes);
}

static void take_over_costs(void *sums, hd_buffer *buffer)
{
    hd_costs_take(sums, buffer);
}

static void pool_sums(member *self, hd_costs *sums)
{
    hd_workers_reduce(self->workers, hand_over_costs, take_over_costs, sums);
    hd_costs_sort(sums);
    if (leads(self))
        hd_sums_write(self->merge->writer, self->merge->step, sums);
}

static void run_passes(member *self)
{
    guint known_metrics = self->merge->job->metrics->len;
    const hd_batch *batches = (const hd_batch *)self->plan->batches->data;
    for (uint32_t turn = 0; turn < self->plan->turns; turn++) {
        survey_batch(self, batches[turn]);
        if (leads(self))
            hd_progress_advance((turn + 1 < self->plan->turns ? batches[turn + 1].first
                                                              : self->plan->entries->len) -
                                batches[turn].first);
    }
    hd_parts_pool(self->parts, self->workers, HD_PASS_SURVEY);
    self->merge->shared_paths = self->merge->job->paths->paths->len;
    agree_on_metrics(self, known_metrics);
    gather_failures(self);
    for (uint32_t turn = 0; turn < self->plan->turns; turn++)
        add_batch(self, batches[turn]);
    gather_failures(self);
    hd_parts_pool(self->parts, self->workers, HD_PASS_ADD);
    pool_sums(self, self->merge->job->costs);
    pool_sums(self, self->exact);
    hd_costs_unref(self->exact);
}

void hd_passes_run(hd_merge *merge, hd_workers *workers, const hd_plan *plan, hd_gaps *gaps,
                   const hd_job_frame *frame)
{
    member self = {.merge = merge,
                   .workers = workers,
                   .plan = plan,
                   .gaps = gaps,
                   .frame = frame,
                   .parts = hd_parts_begin(merge),
                   .has_prefetched = frame->first_process > 0};
    run_passes(&self);
    hd_parts_end(self.parts);
}
