#include "host/attach/sample/host_period.h"

#include "core/base/attributes.h"
#include "core/job/checkpoint.h"
#include "core/job/snapshot_request.h"
#include "core/os/clock.h"
#include "host/attach/read/capture.h"
#include "host/attach/sample/own_period.h"
#include "host/attach/sample/sampled_process.h"
#include "host/util/progress.h"

#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* By default a thread gets about this many samples, within these rates. */
#define WANTED_SAMPLES 1000
#define LOWEST_RATE 100
#define HIGHEST_RATE 500
/* One heddle serves the whole host, and should not take more than a part of one processor. */
#define MOST_SAMPLES_A_SECOND 4000
#define LISTENING_INTERVAL_NS (200 * HD_MILLISECOND)

/* It has one of the two ways of being read. */
typedef struct {
    hd_rank_process *process;
    hd_segment_header identity;
    hd_sampled_process *sampled;
    hd_own_period *own;
    bool has_ended;
} subject;

static void free_subject(void *data)
{
    subject *one = data;
    hd_sampled_process_free(one->sampled);
    hd_own_period_free(one->own);
    g_free(one);
}

static uint64_t period_for(const GPtrArray *processes, const hd_period_plan *plan)
{
    if (plan->rate)
        return HD_SECOND / plan->rate;
    uint64_t threads = 1;
    for (guint i = 0; i < processes->len; i++)
        threads +=
            (uint64_t)MAX(hd_process_number(HD_RANK_PROCESS(processes, i)->pid, "Threads"), 0);
    uint64_t period_ns = CLAMP(plan->duration_ns / WANTED_SAMPLES, HD_SECOND / HIGHEST_RATE,
                               HD_SECOND / LOWEST_RATE);
    return MAX(period_ns, threads * HD_SECOND / MOST_SAMPLES_A_SECOND);
}

/* A period has no rest to come, so each checkpoint says that it is the end. */
static void describe(hd_segment_header *identity, const hd_rank_process *process,
                     const hd_period_plan *plan)
{
    *identity = (hd_segment_header){.version = HD_SEGMENT_VERSION,
                                    .header_size = sizeof *identity,
                                    .used = sizeof *identity,
                                    .run_id = plan->run_id,
                                    .start_epoch_ns = hd_os_epoch_ns(),
                                    .start_monotonic_ns = hd_os_now_ns(),
                                    .pid = process->pid,
                                    .rank = process->rank,
                                    .ranks = plan->ranks,
                                    .ending = HD_ENDING_EXIT};
    g_autofree char *program = hd_process_program(process->pid);
    memcpy(identity->magic, HD_SEGMENT_MAGIC, sizeof identity->magic);
    g_strlcpy(identity->host, g_get_host_name(), sizeof identity->host);
    g_strlcpy(identity->program, program, sizeof identity->program);
    g_strlcpy(identity->parts, plan->folder, sizeof identity->parts);
}

static void add_subject(GPtrArray *subjects, hd_rank_process *process, const hd_period_plan *plan,
                        hd_symbols *symbols, uint64_t period_ns)
{
    g_autoptr(GError) error = NULL;
    hd_target *target = hd_target_open(process->pid, &error);
    if (!target) {
        process->problem = g_strdup(error->message);
        return;
    }
    subject *one = g_new0(subject, 1);
    one->process = process;
    describe(&one->identity, process, plan);
    one->own = hd_own_period_begin(target, process->pid);
    one->sampled =
        one->own ? NULL : hd_sampled_process_new(target, &one->identity, symbols, period_ns);
    one->has_ended = !one->own && !one->sampled;
    if (one->has_ended)
        process->problem = g_strdup("heddle has no memory for its profile.\nRaise `ulimit -v`.");
    g_ptr_array_add(subjects, one);
}

static void save(subject *one, hd_checkpoint_slot slot)
{
    g_autofree hd_segment_header *period =
        one->own ? hd_own_period_read(one->own, &one->identity) : NULL;
    const hd_segment_header *segment =
        one->sampled ? hd_sampled_process_segment(one->sampled, slot == HD_SLOT_FINAL) : period;
    one->has_ended |= !segment;
    int result = segment ? hd_checkpoint_write(segment, slot) : 0;
    if (result < 0 && slot == HD_SLOT_FINAL && !one->process->problem)
        one->process->problem = g_strdup_printf(
            "its data cannot be written on %s: %s.\nWith -o, choose a folder that every host sees.",
            one->identity.host, g_strerror(-result));
}

/* Returns whether any process lives. */
static bool look(const GPtrArray *subjects)
{
    g_autoptr(GPtrArray) to_stop = g_ptr_array_new();
    bool any_lives = false;
    for (guint i = 0; i < subjects->len; i++) {
        subject *one = subjects->pdata[i];
        if (one->sampled && !one->has_ended)
            one->has_ended = !hd_sampled_process_look(one->sampled, to_stop);
        any_lives |= !one->has_ended;
    }
    hd_capture_by_stopping(to_stop);
    for (guint i = 0; i < subjects->len; i++) {
        subject *one = subjects->pdata[i];
        if (one->sampled)
            hd_sampled_process_finish_look(one->sampled);
    }
    return any_lives;
}

void hd_period_end_early(const char *folder)
{
    hd_snapshot_request call = {.reason = HD_REQUEST_END};
    hd_note_write(folder, HD_FILE_REQUEST, &call, sizeof call);
}

/* The heddle that asked from another host takes the answer from standard output. */
static bool has_lost_asker(const hd_period_plan *plan)
{
    return plan->is_asked && poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) > 0;
}

static void follow(const GPtrArray *subjects, const hd_period_plan *plan, uint64_t period_ns)
{
    uint64_t start_ns = hd_os_now_ns(), listened_ns = 0, saved_ns = 0, seconds = 0;
    hd_snapshot_request call = {0};
    for (unsigned saves = 0; look(subjects) && !call.reason;) {
        uint64_t now_ns = hd_os_now_ns() - start_ns;
        if (now_ns >= plan->duration_ns)
            break;
        if (now_ns - listened_ns >= LISTENING_INTERVAL_NS) {
            hd_note_read(plan->folder, HD_FILE_REQUEST, &call, sizeof call);
            listened_ns = now_ns;
            if (has_lost_asker(plan))
                break;
        }
        /* What has been read outlasts a kill of heddle, and of a process with its own segment. */
        if (now_ns - saved_ns >= MAX(HD_SECOND / 2, saved_ns / 4)) {
            for (guint i = 0; i < subjects->len; i++)
                save(subjects->pdata[i], saves % 2 ? HD_SLOT_ODD : HD_SLOT_EVEN);
            saves++;
            saved_ns = now_ns;
        }
        hd_progress_advance(now_ns / HD_SECOND - seconds);
        seconds = now_ns / HD_SECOND;
        /* Looks at even times could fall into step with the program. */
        uint64_t nap_ns = (uint64_t)((double)period_ns * g_random_double_range(0.5, 1.5));
        hd_os_sleep(MIN(nap_ns, plan->duration_ns - now_ns));
    }
}

void hd_record_host_period(const GPtrArray *processes, const hd_period_plan *plan)
{
    /* Each thread takes two descriptors. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    g_autoptr(hd_symbols) symbols = hd_symbols_new();
    g_autoptr(GPtrArray) subjects = g_ptr_array_new_with_free_func(free_subject);
    uint64_t period_ns = period_for(processes, plan);
    for (guint i = 0; i < processes->len; i++)
        add_subject(subjects, HD_RANK_PROCESS(processes, i), plan, symbols, period_ns);
    follow(subjects, plan, period_ns);
    for (guint i = 0; i < subjects->len; i++)
        save(subjects->pdata[i], HD_SLOT_FINAL);
}
