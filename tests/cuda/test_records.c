/* The agent's handling of names, launches and records, apart from CUPTI. */
#include "inject/cuda/functions.h"
#include "inject/cuda/history.h"
#include "inject/cuda/launches.h"
#include "inject/sample/metrics.h"
#include "support/unit.h"

#include <glib.h>
#include <string.h>

#define US 1000ULL
#define ANY_QUEUE ((hd_cuda_queue){HD_CUDA_ANY, HD_CUDA_ANY})

static uint64_t idle_ns[4];

void hd_metric_add(const hd_metric *metric, hd_node_id path, uint64_t amount)
{
    assert_ptr_equal(metric, &hd_metric_gpu_idle);
    idle_ns[path] += amount;
}

static hd_cuda_history *fresh_history(void)
{
    memset(idle_ns, 0, sizeof idle_ns);
    return hd_cuda_history_create();
}

static uint64_t meet(hd_cuda_history *history, uint64_t start_ns, uint64_t end_ns, uint32_t stream)
{
    return hd_cuda_history_meet(
        history, &(hd_cuda_work){.start_ns = start_ns, .end_ns = end_ns, .queue = {1, stream}});
}

UNIT_TEST(functions_are_known_by_name)
{
    static const struct {
        const char *symbol, *name;
        unsigned roles;
        bool is_per_thread;
    } cases[] = {
        {"__cudaLaunchKernel_ptsz_v13000", "cudaLaunchKernel", HD_CUDA_LAUNCHES_KERNEL, true},
        {"cuLaunchKernelEx", "cuLaunchKernelEx", HD_CUDA_LAUNCHES_KERNEL, false},
        {"cudaLaunchHostFunc_v10000", "cudaLaunchHostFunc", 0, false},
        {"cuMemcpyDtoH_v2_ptds", "cuMemcpyDtoH", HD_CUDA_MOVES_DATA | HD_CUDA_WAITS, true},
        {"cudaMemcpy2DAsync_v3020", "cudaMemcpy2DAsync", HD_CUDA_MOVES_DATA, false},
        {"cuCtxSynchronize_v2", "cuCtxSynchronize", HD_CUDA_WAITS, false},
        {"cudaStreamWaitEvent_v3020", "cudaStreamWaitEvent", 0, false},
        {"", "", 0, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        hd_cuda_function function = hd_cuda_describe(cases[i].symbol);
        assert_string_equal(function.name, cases[i].name);
        assert_int_equal(function.roles, cases[i].roles);
        assert_int_equal(function.is_per_thread, cases[i].is_per_thread);
    }
}

/* Across the wrap of the numbers, and with the gaps that polling leaves. */
UNIT_TEST(recent_launches_are_found)
{
    enum {
        LAUNCHES = 600000,
        RECENT = 20000
    };
    assert_true(hd_cuda_launches_start());
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree uint32_t *numbers = g_new(uint32_t, LAUNCHES);
    uint32_t number = UINT32_MAX - 590000U * 500;
    for (hd_node_id i = 0; i < LAUNCHES; i++) {
        numbers[i] = number += (uint32_t)g_rand_int_range(random, 1, 1000);
        hd_cuda_launch_note(number, i + 1);
    }
    hd_node_id path;
    for (hd_node_id i = LAUNCHES - RECENT; i < LAUNCHES; i++) {
        assert_true(hd_cuda_launch_find(numbers[i], &path));
        assert_int_equal(path, i + 1);
    }
    assert_false(hd_cuda_launch_find(numbers[0], &path));
}

UNIT_TEST(a_wait_is_blamed_once_on_what_it_was_for)
{
    hd_cuda_history *history = fresh_history();
    hd_cuda_wait_begin(history, 100);
    hd_cuda_wait_end(history, 200, (hd_cuda_queue){1, 7});
    assert_int_equal(meet(history, 0, 300, 8), 0);
    assert_int_equal(meet(history, 50, 160, 7), 60);

    hd_cuda_wait_begin(history, 1000);
    assert_int_equal(meet(history, 900, 1050, 7), 50);
    assert_int_equal(meet(history, 900, 1060, 8), 10);
    hd_cuda_wait_end(history, 1100, ANY_QUEUE);
    assert_int_equal(meet(history, 0, 2000, 9), 40);
    assert_int_equal(meet(history, 0, 2000, 9), 0);
}

/* However the records are ordered, and whenever the blame is settled, the result is the same. */
UNIT_TEST(idleness_is_what_no_work_covers)
{
    enum {
        SAMPLES = 5000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    hd_cuda_history *history = fresh_history();
    bool is_busy[SAMPLES + 20] = {0};
    for (uint64_t i = 0; i < SAMPLES; i++)
        hd_cuda_sample_add(history, 10 * i + 5, i % 4, US);
    for (int i = 0; i < 400; i++) {
        uint64_t first = g_rand_int_range(random, 0, SAMPLES),
                 count = g_rand_int_range(random, 0, 20);
        memset(is_busy + first, true, count);
        meet(history, 10 * first, 10 * (first + count), 1);
        hd_cuda_history_blame(history, (uint64_t)g_rand_int_range(random, 0, 10 * SAMPLES));
    }
    hd_cuda_history_blame(history, UINT64_MAX);
    uint64_t expected_ns[4] = {0};
    for (size_t i = 0; i < SAMPLES; i++)
        expected_ns[i % 4] += is_busy[i] ? 0 : US;
    assert_memory_equal(idle_ns, expected_ns, sizeof idle_ns);
}

UNIT_TEST(a_long_idleness_loses_no_sample)
{
    hd_cuda_history *history = fresh_history();
    for (uint64_t i = 1; i <= 100000; i++) {
        hd_cuda_sample_add(history, i, 1, US);
        hd_cuda_wait_begin(history, 2 * i);
        hd_cuda_wait_end(history, 2 * i + 1, ANY_QUEUE);
    }
    assert_int_equal(meet(history, 199000, 199010, 1), 5);
    hd_cuda_history_blame(history, UINT64_MAX);
    assert_int_equal(idle_ns[1], 100000 * US);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(functions_are_known_by_name),
                                       cmocka_unit_test(recent_launches_are_found),
                                       cmocka_unit_test(a_wait_is_blamed_once_on_what_it_was_for),
                                       cmocka_unit_test(idleness_is_what_no_work_covers),
                                       cmocka_unit_test(a_long_idleness_loses_no_sample)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
