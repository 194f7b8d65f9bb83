/* Metrics as a service charges them inside a process, and as the host then reads the segment. */
#include "support/unit.h"

#include "host/segment/image.h"
#include "inject/runtime/process.h"
#include "inject/sample/metrics.h"

extern const hd_service hd_service_metrics;

static const hd_metric misses = {"misses", "cache misses", "a test", HD_UNIT_COUNT,
                                 HD_METRIC_SAMPLED};

/* The runtime takes these steps at the start of a process, and again in the child of a fork. */
static int start_process(__attribute__((unused)) void **state)
{
    hd_segment_header identity = {
        .version = HD_SEGMENT_VERSION, .header_size = sizeof identity, .used = sizeof identity};
    /* No file can be made there, so the segment is private memory. */
    assert_true(hd_process_open(&identity, "/dev/null") && hd_threads_reset());
    hd_service_metrics.process_start(false);
    return 0;
}

static hd_node_id path_at(uint64_t address)
{
    return hd_tree_child(hd_process_tree(), HD_NODE_ROOT, hd_frame_make(HD_MODULE_NONE, address));
}

static uint64_t value_at(uint32_t slot, const hd_thread *thread, hd_place place)
{
    g_autoptr(hd_segment_image) image = hd_segment_image_copy(hd_process_header());
    hd_records totals =
        hd_segment_image_table(image, HD_KIND_TOTAL, thread->number, sizeof(hd_total_record));
    hd_records values =
        hd_segment_image_table(image, HD_KIND_VALUES(slot), thread->number, sizeof(uint64_t));
    for (uint32_t i = 0; i < MIN(totals.count, values.count); i++) {
        const hd_total_record *total = (const hd_total_record *)totals.records + i;
        if (total->path == place.path && total->physical == place.physical &&
            total->state == place.state)
            return ((const uint64_t *)values.records)[i];
    }
    return 0;
}

UNIT_TEST(charges_add_up_by_thread_paths_and_state)
{
    hd_thread *first = hd_thread_claim(0), *second = hd_thread_claim(1);
    hd_node_id one = path_at(1), two = path_at(2);
    const hd_place places[] = {{one, one, HD_STATE_WORK},
                               {two, one, HD_STATE_WORK},
                               {one, two, HD_STATE_WORK},
                               {one, one, HD_STATE_MPI}};
    hd_metric_add(&hd_metric_heap, one, 1000);
    for (size_t i = 0; i < HD_COUNT(places); i++) {
        hd_metric_charge(&misses, first, places[i], 10);
        hd_metric_charge(&misses, first, places[i], i);
    }
    hd_metric_charge(&misses, second, places[1], 5);

    for (size_t i = 0; i < HD_COUNT(places); i++) {
        assert_int_equal(value_at(1, first, places[i]), 10 + i);
        assert_int_equal(value_at(1, second, places[i]), i == 1 ? 5 : 0);
    }
    g_autoptr(hd_segment_image) image = hd_segment_image_copy(hd_process_header());
    const hd_metric *metrics[HD_METRIC_SLOTS];
    hd_segment_image_metrics(image, metrics);
    assert_memory_equal(metrics[0], &hd_metric_heap, sizeof(hd_metric));
    assert_memory_equal(metrics[1], &misses, sizeof(hd_metric));
    assert_null(metrics[2]);
}

UNIT_TEST(the_first_charge_may_come_after_thousands_of_totals)
{
    hd_thread *thread = hd_thread_claim(0);
    hd_place place = {0};
    for (uint64_t address = 1; address <= 50000; address++) {
        place.path = place.physical = path_at(address);
        hd_totals_find(&thread->totals, hd_process_tree(), place.path, place.physical, place.state);
    }
    hd_metric_charge(&misses, thread, place, 3);
    assert_int_equal(value_at(0, thread, place), 3);
}

UNIT_TEST(a_metric_past_the_last_slot_spoils_no_other)
{
    static hd_metric many[HD_METRIC_SLOTS + 1];
    hd_thread *thread = hd_thread_claim(0);
    hd_place place = {path_at(1), path_at(1), HD_STATE_WORK};
    for (uint32_t i = 0; i < HD_COUNT(many); i++)
        hd_metric_charge(&many[i], thread, place, i + 1);
    for (uint32_t slot = 0; slot < HD_METRIC_SLOTS; slot++)
        assert_int_equal(value_at(slot, thread, place), slot + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(charges_add_up_by_thread_paths_and_state, start_process),
        cmocka_unit_test_setup(the_first_charge_may_come_after_thousands_of_totals, start_process),
        cmocka_unit_test_setup(a_metric_past_the_last_slot_spoils_no_other, start_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
