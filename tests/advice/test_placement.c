/* The rules of placement on made-up hosts: each fault, and twins on which they must be silent. */
#include "host/advice/advice.h"
#include "placement/made_up_host.h"

#include <string.h>

#define GOMP "libgomp.so.1"

/* The job's workers lost that many seconds in all. Of serial code that is certain. */
static GPtrArray *advice_with_loss(hd_host *host, hd_loss_kind kind, double lost)
{
    hd_host_complete(host);
    g_autoptr(hd_misplacements) found = hd_misplacements_new();
    found->hosts = 1;
    if (hd_host_is_suspect(host))
        hd_misplacements_add(found, host);
    g_autoptr(hd_job) job = hd_job_new();
    g_autoptr(hd_losses) losses = hd_losses_new(NULL);
    hd_facts facts = {.paths = job->paths, .losses = losses, .placement = found};
    for (guint i = 0; i < host->threads->len; i++) {
        uint64_t work_ns = HD_THREAD_OF(host, i)->work_ns;
        hd_load_add(&facts.load, &(hd_load){1, NS(RUN), work_ns, work_ns, work_ns, work_ns,
                                            .runnable_ns = work_ns});
    }
    hd_id function =
        hd_paths_add_function(job->paths, (hd_function){.name = "solve", .module = "app"});
    hd_id path = hd_paths_add_path(job->paths, 0,
                                   hd_paths_add_site(job->paths, (hd_site){.function = function}));
    hd_loss *loss = &losses->kinds[kind];
    loss->total_ns = (double)NS(lost);
    loss->certain_ns = kind == HD_LOSS_SERIAL ? loss->total_ns : 0;
    hd_costs_append(loss->costs, &(hd_cost){.path = path, .idle_ns = NS(lost)});
    g_array_append_vals(loss->by_rank, &(hd_rank_loss){0, path, loss->total_ns}, 1);
    return hd_advice_for(&facts, NULL);
}

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

typedef struct {
    hd_cause cause;
    double saving;
    const char *message, *cure; /* parts of them */
    const char *settings;
} expectation;

static void assert_told(hd_host *host, expectation wanted)
{
    g_autoptr(GPtrArray) findings = advice_with_loss(host, HD_LOSS_LATE_RANK, 0);
    assert_int_equal(findings->len, 1);
    const hd_finding *finding = findings->pdata[0];
    assert_int_equal(finding->kind, HD_FINDING_PLACEMENT);
    assert_string_equal(hd_cause_name(finding->cause), hd_cause_name(wanted.cause));
    assert_float_equal(finding->saving_seconds, wanted.saving, 0.01);
    assert_holds(finding->message, wanted.message);
    assert_holds(finding->cure, wanted.cure);
    g_autoptr(GString) settings = g_string_new(NULL);
    for (guint i = 0; i < finding->settings->len; i++) {
        const hd_setting *setting = &g_array_index(finding->settings, hd_setting, i);
        g_string_append_printf(settings, "%s%s=%s", i ? " " : "", setting->name, setting->value);
    }
    assert_string_equal(settings->str, wanted.settings ? wanted.settings : "");
}

static void assert_silent(hd_host *host)
{
    g_autoptr(GPtrArray) findings = advice_with_loss(host, HD_LOSS_LATE_RANK, 0);
    if (findings->len)
        fail_msg("%s", ((hd_finding *)findings->pdata[0])->message);
}

static hd_host *bound_team(hd_launcher_kind launcher)
{
    hd_host *host = idle_host("n1", 16, 1);
    add_team(host, (team){0, launcher, 4, "0", GOMP, .work = 2.5, .queued = 7.5});
    return host;
}

UNIT_TEST(threads_on_one_core_get_the_words_of_their_launcher)
{
    static const char *const cures[HD_LAUNCHERS] = {
        [HD_LAUNCHER_NONE] = "`taskset -c 0-15`",
        [HD_LAUNCHER_OPEN_MPI] = "`mpirun --map-by slot:PE=4 --bind-to core`",
        [HD_LAUNCHER_HYDRA] = "`mpirun -bind-to core:4`",
        [HD_LAUNCHER_SLURM] = "`srun --cpus-per-task=4 --cpu-bind=cores`"};
    for (hd_launcher_kind launcher = 0; launcher < HD_LAUNCHERS; launcher++) {
        g_autoptr(hd_host) host = bound_team(launcher);
        assert_told(host, (expectation){HD_CAUSE_SHARED_PROCESSOR, 7.5,
                                        "4 threads are bound to processor 0, while processors 1-15 "
                                        "stand idle",
                                        .cure = cures[launcher] ? cures[launcher] : "taskset"});
    }
}

UNIT_TEST(a_binding_by_openmp_or_the_program_is_cured_there)
{
    g_autoptr(hd_host) host = bound_team(HD_LAUNCHER_OPEN_MPI);
    HD_PROCESS_OF(host, 0)->allowed_at_start = host->facts.online;
    assert_told(host,
                (expectation){HD_CAUSE_SHARED_PROCESSOR, 7.5, "", .cure = "sched_setaffinity"});
    HD_PROCESS_OF(host, 0)->settings.openmp_binding = HD_OPENMP_CONFINED;
    assert_told(host, (expectation){HD_CAUSE_SHARED_PROCESSOR, 7.5, "", "OpenMP's binding",
                                    "OMP_PROC_BIND=false"});
}

UNIT_TEST(cores_outside_the_cpuset_or_busy_with_others_are_not_offered)
{
    const expectation fewer = {HD_CAUSE_OVERSUBSCRIBED, 0, "4 threads are busy on 1 processor",
                               "Run 1 thread", "OMP_NUM_THREADS=1"};
    g_autoptr(hd_host) confined = bound_team(HD_LAUNCHER_NONE);
    confined->facts.available = mask_of("0");
    assert_told(confined, fewer);
    g_autoptr(hd_host) busy = bound_team(HD_LAUNCHER_NONE);
    occupy(busy, "1-15", 15 * RUN);
    assert_told(busy, fewer);
}

UNIT_TEST(binding_is_found_without_the_processors_load)
{
    g_autoptr(hd_host) host = bound_team(HD_LAUNCHER_NONE);
    host->facts.knows = 0;
    assert_told(host, (expectation){HD_CAUSE_SHARED_PROCESSOR, 7.5, "though the job may use 16",
                                    .cure = "taskset"});
}

UNIT_TEST(siblings_of_one_core_are_told_without_a_saving)
{
    g_autoptr(hd_host) host = idle_host("n1", 8, 2);
    add_team(host, (team){0, HD_LAUNCHER_OPEN_MPI, 2, "0,8", GOMP, .work = RUN});
    assert_told(host, (expectation){HD_CAUSE_SHARED_PROCESSOR, 0, "SMT siblings", .cure = "PE=2"});
    g_autoptr(hd_host) full = idle_host("n1", 8, 2);
    add_team(full, (team){0, HD_LAUNCHER_OPEN_MPI, 16, "0-15", GOMP, .work = RUN});
    assert_silent(full);
}

UNIT_TEST(unbound_threads_that_the_kernel_keeps_together_are_to_be_bound)
{
    g_autoptr(hd_host) host = bound_team(HD_LAUNCHER_NONE);
    for (guint i = 0; i < host->threads->len; i++)
        HD_THREAD_OF(host, i)->allowed = mask_of("0-3");
    assert_told(host, (expectation){HD_CAUSE_SHARED_PROCESSOR, 7.5, "stay together on processor 0",
                                    "Bind each", "OMP_PROC_BIND=spread OMP_PLACES=cores"});
}

static hd_host *crowded_host(int32_t ranks, uint32_t threads, const char *library)
{
    hd_host *host = idle_host("n1", 8, 1);
    double cpu = 8.0 * RUN / ranks / threads;
    for (int32_t rank = 0; rank < ranks; rank++)
        add_team(host, (team){rank, HD_LAUNCHER_HYDRA, threads, "0-7", library, 0.4 * cpu,
                              0.6 * cpu, RUN - cpu});
    return host;
}

UNIT_TEST(oversubscription_names_the_library_that_made_the_threads)
{
    g_autoptr(hd_host) blas = crowded_host(4, 8, "libscipy_openblas64_-ff651d7f.so");
    assert_told(blas, (expectation){HD_CAUSE_OVERSUBSCRIBED, 6, "OpenBLAS (libscipy_openblas64_",
                                    "2 threads in each rank", "OPENBLAS_NUM_THREADS=2"});
    g_strlcpy(HD_THREAD_OF(blas, 1)->library, GOMP, HD_LIBRARY_NAME_BYTES);
    assert_told(blas, (expectation){HD_CAUSE_OVERSUBSCRIBED, 6, "OpenBLAS", "",
                                    "OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=1"});
    g_autoptr(hd_host) own = crowded_host(1, 16, NULL);
    assert_told(own, (expectation){HD_CAUSE_OVERSUBSCRIBED, 6, "The program made",
                                   .cure = "Run 8 threads,"});
    g_autoptr(hd_host) ranks = crowded_host(16, 1, NULL);
    assert_told(ranks, (expectation){HD_CAUSE_OVERSUBSCRIBED, 6,
                                     "16 ranks are busy on 8 processors", .cure = "`mpirun -n 8`"});
}

UNIT_TEST(the_waits_that_placement_explains_are_not_told_as_imbalance)
{
    g_autoptr(hd_host) crowded = crowded_host(16, 1, NULL);
    g_autoptr(GPtrArray) findings = advice_with_loss(crowded, HD_LOSS_LATE_RANK, 16 * 6);
    assert_int_equal(findings->len, 1);
    assert_int_equal(((hd_finding *)findings->pdata[0])->cause, HD_CAUSE_OVERSUBSCRIBED);

    g_autoptr(hd_host) roomy = crowded_host(8, 1, NULL);
    g_autoptr(GPtrArray) others = advice_with_loss(roomy, HD_LOSS_LATE_RANK, 8 * 6);
    assert_int_equal(others->len, 1);
    assert_int_equal(((hd_finding *)others->pdata[0])->kind, HD_FINDING_IMBALANCE);
}

UNIT_TEST(serial_code_is_told_only_where_its_threads_could_have_processors)
{
    g_autoptr(hd_host) full = crowded_host(8, 2, GOMP), roomy = crowded_host(2, 8, GOMP);
    g_autoptr(GPtrArray) placement_alone = advice_with_loss(full, HD_LOSS_SERIAL, 16 * 3);
    g_autoptr(GPtrArray) both = advice_with_loss(roomy, HD_LOSS_SERIAL, 16 * 3);
    assert_int_equal(placement_alone->len, 1);
    assert_int_equal(both->len, 2);
    assert_int_equal(((hd_finding *)both->pdata[1])->kind, HD_FINDING_SERIAL);
}

/* Rank 1 loses its processor for that long. */
static hd_host *disturbed_host(double lost)
{
    hd_host *host = idle_host("n1", 2, 1);
    add_team(host, (team){0, HD_LAUNCHER_OPEN_MPI, 1, "0", .work = RUN - lost, .spin = lost});
    add_team(host, (team){1, HD_LAUNCHER_OPEN_MPI, 1, "1", .work = RUN - lost, .queued = lost});
    occupy(host, "1", lost);
    const hd_neighbour seen[] = {
        {100, 1, NS(9), "app"}, {7, 1, NS(4), "backup"}, {8, 0, NS(8), "far"}};
    g_array_append_vals(host->neighbours, seen, G_N_ELEMENTS(seen));
    return host;
}

UNIT_TEST(another_process_is_named_unless_it_is_a_moments_noise)
{
    g_autoptr(hd_host) host = disturbed_host(5);
    assert_told(host, (expectation){HD_CAUSE_OTHER_PROCESS, 5,
                                    "such as backup (pid 7), took 50% of processor 1",
                                    .cure = "Stop them"});
    HD_PROCESSOR_OF(host, 1)->stolen_ns = NS(5);
    assert_told(host, (expectation){HD_CAUSE_OTHER_PROCESS, 5, "the hypervisor took",
                                    .cure = "virtual machine"});
    host->facts.knows = 0;
    assert_silent(host);
    g_autoptr(hd_host) noisy = disturbed_host(1.2);
    assert_silent(noisy);
}

UNIT_TEST(a_neighbour_is_not_credited_with_the_jobs_own_crowding)
{
    g_autoptr(hd_host) host = idle_host("n1", 2, 1);
    for (int32_t rank = 0; rank < 4; rank++)
        add_team(host, (team){rank, HD_LAUNCHER_HYDRA, 1, "0-1", NULL, 1, 3, 6});
    occupy(host, "0-1", 4);
    g_autoptr(GPtrArray) findings = advice_with_loss(host, HD_LOSS_LATE_RANK, 0);
    assert_int_equal(findings->len, 2);
    const hd_finding *first = findings->pdata[0], *second = findings->pdata[1];
    assert_int_equal(first->cause, HD_CAUSE_OVERSUBSCRIBED);
    assert_float_equal(first->saving_seconds, 6, 0.01);
    assert_int_equal(second->cause, HD_CAUSE_OTHER_PROCESS);
    assert_float_equal(second->saving_seconds, 2, 0.01);
}

UNIT_TEST(a_quota_is_told_only_if_it_throttles)
{
    g_autoptr(hd_host) host = idle_host("n1", 16, 1);
    add_team(host, (team){0, HD_LAUNCHER_NONE, 8, "0-15", GOMP, .work = 2.5, .queued = 7.5});
    host->facts.quota_us = 200000;
    host->facts.period_us = 100000;
    host->facts.throttling = (hd_throttling){100, 0, 0};
    assert_silent(host);
    host->facts.throttling = (hd_throttling){100, 98, NS(60)};
    assert_told(host,
                (expectation){HD_CAUSE_QUOTA, 7.5, "quota of 2 processors throttles 8 threads",
                              .cure = "--cpus=8"});
}

UNIT_TEST(idle_cores_are_a_fault_only_if_allotted_or_wanted)
{
    g_autoptr(hd_host) host = idle_host("n1", 32, 2);
    hd_placement_settings *settings =
        &add_team(host, (team){0, HD_LAUNCHER_NONE, 1, "0-63", .work = RUN})->settings;
    assert_silent(host);
    settings->openmp_threads = 1;
    assert_silent(host);
    settings->for_host = 2;
    assert_silent(host);
    settings->for_host = 16;
    assert_told(host, (expectation){HD_CAUSE_UNUSED_PROCESSORS, 0,
                                    "1 thread on the 8 cores that Slurm allotted",
                                    .cure = "--cpus-per-task=1"});
    settings->for_host = 0;
    HD_THREAD_OF(host, 0)->openmp_ns = NS(9);
    assert_told(host, (expectation){HD_CAUSE_UNUSED_PROCESSORS, 0, "OMP_NUM_THREADS=1",
                                    "Run 32 threads.", "OMP_NUM_THREADS=32"});
    settings->openmp_threads = 0; /* so the program itself chose one thread */
    assert_silent(host);
    settings->openmp_threads = 1;
    occupy(host, "0-63", 40 * RUN);
    assert_silent(host);
}

UNIT_TEST(processes_that_follow_one_another_are_no_crowd)
{
    g_autoptr(hd_host) host = idle_host("n1", 2, 1);
    for (int i = 0; i < RUN; i++) {
        hd_placed_process *process =
            add_team(host, (team){0, HD_LAUNCHER_NONE, 1, "0", .work = 0.6, .queued = 0.4});
        process->start_ns = NS(i);
        process->end_ns = NS(i + 1);
        process->runtime_ns = NS(1);
    }
    occupy(host, "0", 4);
    assert_told(host, (expectation){HD_CAUSE_OTHER_PROCESS, 4, "The job has 1 thread there",
                                    .cure = "taskset -c 0-1"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_on_one_core_get_the_words_of_their_launcher),
        cmocka_unit_test(a_binding_by_openmp_or_the_program_is_cured_there),
        cmocka_unit_test(cores_outside_the_cpuset_or_busy_with_others_are_not_offered),
        cmocka_unit_test(binding_is_found_without_the_processors_load),
        cmocka_unit_test(siblings_of_one_core_are_told_without_a_saving),
        cmocka_unit_test(unbound_threads_that_the_kernel_keeps_together_are_to_be_bound),
        cmocka_unit_test(oversubscription_names_the_library_that_made_the_threads),
        cmocka_unit_test(the_waits_that_placement_explains_are_not_told_as_imbalance),
        cmocka_unit_test(serial_code_is_told_only_where_its_threads_could_have_processors),
        cmocka_unit_test(another_process_is_named_unless_it_is_a_moments_noise),
        cmocka_unit_test(a_neighbour_is_not_credited_with_the_jobs_own_crowding),
        cmocka_unit_test(a_quota_is_told_only_if_it_throttles),
        cmocka_unit_test(idle_cores_are_a_fault_only_if_allotted_or_wanted),
        cmocka_unit_test(processes_that_follow_one_another_are_no_crowd)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
