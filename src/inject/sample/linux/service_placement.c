/* Has the monitor survey where the threads may run and do run, and what else the host's processors
 * are doing. Surveys grow rarer as the run goes on, and a brief process gets none. */
#include "core/base/string_builder.h"
#include "core/job/linux/host_survey.h"
#include "core/memory/arena.h"
#include "core/os/task.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"
#include "inject/sample/sampler.h"

#include <stdlib.h>
#include <string.h>

#define SHORTEST_INTERVAL_NS (50 * HD_MILLISECOND)
#define LONGEST_INTERVAL_NS (5 * HD_SECOND)
/* At most this part of a run comes after its last survey. */
#define INTERVAL_DIVISOR 16
#define MOST_THREADS_IN_A_SURVEY 128

/* A search for neighbours reads a file for each process of the host. It waits until that is under
 * a hundredth of the run, and is made only for a thread that lacks a processor. */
#define RUN_FOR_A_TASK_NS HD_MILLISECOND
#define FIRST_SEARCH_NS (150 * HD_MILLISECOND)
#define SEARCH_BACKOFF 3
#define STARVED_DIVISOR 5

static hd_placement_settings settings;
static bool surveys_host;

static struct {
    hd_processor_mask allowed_at_start;
    uint64_t surveyed_ns, due_ns, search_due_ns;
    uint32_t next_thread;
    hd_table threads, processors;
    hd_process_placement_record *process; /* NULL before the first survey */
    hd_host_survey host;
} state;

static uint32_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (uint32_t)hd_read_number(&text, 10) : 0;
}

/* OpenMP takes its words in any case. */
static bool starts_like(const char *text, const char *lower)
{
    while (text && *lower && (*text | ' ') == *lower) {
        text++;
        lower++;
    }
    return !*lower;
}

static hd_openmp_binding openmp_binding(void)
{
    const char *policy = getenv("OMP_PROC_BIND"), *places = getenv("OMP_PLACES");
    if (starts_like(policy, "false"))
        return HD_OPENMP_UNBOUND;
    if (starts_like(policy, "master") || starts_like(policy, "primary") ||
        (places && places[strcspn(places, "{(0123456789")]) || getenv("GOMP_CPU_AFFINITY"))
        return HD_OPENMP_CONFINED;
    return policy || places ? HD_OPENMP_SPREAD : HD_OPENMP_UNBOUND;
}

/* Slurm's number comes last, since it is a daemon's where another launcher runs inside a job. */
static bool is_first_on_host(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                            "SLURM_LOCALID"};
    for (size_t i = 0; i < HD_COUNT(variables); i++) {
        if (getenv(variables[i]))
            return number_in(variables[i]) == 0;
    }
    return true;
}

static void start(bool forked)
{
    if (!forked) {
        settings = (hd_placement_settings){number_in("OMP_NUM_THREADS"), openmp_binding(),
                                           number_in("SLURM_CPUS_PER_TASK"),
                                           number_in("SLURM_CPUS_ON_NODE")};
        surveys_host = is_first_on_host();
    }
    state.process = NULL;
    state.surveyed_ns = 0;
    state.due_ns = hd_os_allowed_processors(0, &state.allowed_at_start) && hd_sampler_is_on()
                       ? SHORTEST_INTERVAL_NS
                       : UINT64_MAX;
}

static void *new_record(uint32_t kind, uint32_t size)
{
    hd_table table;
    hd_table_init(&table, hd_process_segment(), kind, HD_OWNER_PROCESS, size, 1);
    return hd_table_reach(&table, 0);
}

/* A table's records are not adjacent, so the survey works on a copy. */
static void publish_processors(void)
{
    for (uint32_t number = 0; number < state.host.count; number++) {
        hd_processor_record *record = hd_table_reach(&state.processors, number);
        if (record)
            *record = state.host.processors[number];
    }
}

static void start_host_survey(uint64_t elapsed_ns)
{
    hd_host_record *host = new_record(HD_KIND_HOST, sizeof *host);
    if (!host)
        return;
    uint32_t count = hd_host_survey_open(&state.host, "", host, &state.allowed_at_start);
    hd_processor_record *processors = hd_arena_allocate(count * sizeof *processors);
    hd_processor_time *first_times = hd_arena_allocate(count * sizeof *first_times);
    if (!processors || !first_times)
        return;
    hd_table_init(&state.processors, hd_process_segment(), HD_KIND_PROCESSOR, HD_OWNER_PROCESS,
                  sizeof *processors, count);
    hd_host_survey_start(&state.host, processors, first_times, elapsed_ns);
    publish_processors();
}

static bool start_surveys(uint64_t elapsed_ns)
{
    state.process = new_record(HD_KIND_PROCESS_PLACEMENT, sizeof *state.process);
    if (!state.process)
        return false;
    state.process->allowed_at_start = state.allowed_at_start;
    state.process->settings = settings;
    hd_table_init(&state.threads, hd_process_segment(), HD_KIND_THREAD_PLACEMENT, HD_OWNER_PROCESS,
                  sizeof(hd_thread_placement_record), HD_THREADS_MAX);
    state.next_thread = 0;
    state.search_due_ns = FIRST_SEARCH_NS;
    state.host.processors = NULL;
    if (surveys_host)
        start_host_survey(elapsed_ns);
    return true;
}

/* Adds the thread's processor to `contested` if the thread has lately waited for it. */
static void survey_thread(const hd_thread *thread, uint64_t interval_ns,
                          hd_processor_mask *contested)
{
    int tid = thread->tid;
    uint64_t cpu_ns, queued_ns;
    uint32_t processor;
    hd_thread_placement_record *record = hd_table_reach(&state.threads, thread->number);
    if (!record || !hd_os_thread_cpu_ns(tid, &cpu_ns))
        return;
    if (record->seen_tid != tid) {
        record->seen_tid = tid;
        record->seen_queued_ns = 0;
        record->start_routine =
            thread->start_routine ? hd_process_frame_at(thread->start_routine) : 0;
    } else if (record->seen_cpu_ns == cpu_ns) {
        return;
    }
    record->seen_cpu_ns = cpu_ns;
    hd_os_allowed_processors(tid, &record->allowed);
    if (!hd_os_latest_processor(tid, &processor))
        processor = HD_PROCESSORS_MAX;
    hd_mask_add(&record->used, processor);
    if (!hd_os_thread_queued_ns(tid, &queued_ns) || queued_ns < record->seen_queued_ns)
        return;
    if (queued_ns - record->seen_queued_ns > interval_ns / STARVED_DIVISOR)
        hd_mask_add(contested, processor);
    record->queued_ns += queued_ns - record->seen_queued_ns;
    record->seen_queued_ns = queued_ns;
}

static void note_neighbour(int pid, const char *name, uint32_t processor, uint64_t cpu_ns,
                           void *contested)
{
    hd_neighbour *all = state.process->neighbours, *least = all;
    for (hd_neighbour *known = all; known < all + HD_NEIGHBOURS_MAX; known++) {
        if (known->pid == pid || (least->pid != pid && known->cpu_ns < least->cpu_ns))
            least = known;
    }
    if (!hd_mask_has(contested, processor) || cpu_ns <= least->cpu_ns)
        return;
    *least = (hd_neighbour){.pid = pid, .processor = processor, .cpu_ns = cpu_ns};
    hd_format_into(least->name, sizeof least->name, "%s", name);
}

static void search_for_neighbours(hd_processor_mask *contested, uint64_t elapsed_ns)
{
    uint64_t tasks;
    if (elapsed_ns < state.search_due_ns || !hd_mask_count(contested) || !hd_os_task_count(&tasks))
        return;
    state.search_due_ns = tasks * RUN_FOR_A_TASK_NS;
    if (elapsed_ns < state.search_due_ns)
        return;
    hd_os_each_running_process(note_neighbour, contested);
    state.search_due_ns = elapsed_ns * SEARCH_BACKOFF;
}

static void survey(uint64_t elapsed_ns)
{
    if (elapsed_ns < state.due_ns)
        return;
    state.due_ns = elapsed_ns + HD_MIN(HD_MAX(elapsed_ns / INTERVAL_DIVISOR, SHORTEST_INTERVAL_NS),
                                       LONGEST_INTERVAL_NS);
    if (state.process && state.host.processors) {
        hd_host_survey_update(&state.host, elapsed_ns);
        publish_processors();
    }
    if (!state.process && !start_surveys(elapsed_ns))
        return;
    hd_processor_mask contested = {0};
    uint32_t count = hd_thread_count();
    for (uint32_t left = HD_MIN(count, MOST_THREADS_IN_A_SURVEY); left > 0; left--) {
        const hd_thread *thread = hd_thread_at(state.next_thread++ % count);
        if (thread && thread->phase == HD_THREAD_RUNNING &&
            !(thread->record->flags & HD_THREAD_MPI_HELPER))
            survey_thread(thread, elapsed_ns - state.surveyed_ns, &contested);
    }
    state.process->cpu_ns = hd_os_process_cpu_ns();
    state.surveyed_ns = elapsed_ns;
    search_for_neighbours(&contested, elapsed_ns);
}

const hd_service hd_service_placement = {.process_start = start, .tick = survey};
