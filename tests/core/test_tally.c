/* The in-process tables, read back as the merge reads them. */
#include "support/unit.h"

#include "core/base/attributes.h"
#include "core/os/memory.h"
#include "core/tally/bins.h"
#include "core/tally/texts.h"
#include "core/tally/values.h"
#include "host/segment/image.h"

#define SEGMENT_BYTES (16 << 20)

static struct world {
    hd_segment segment;
    hd_tree tree;
    hd_totals totals;
    hd_texts texts;
    hd_values values;
} * world;

static int make_world(G_GNUC_UNUSED void **state)
{
    world = g_new0(struct world, 1);
    world->segment = (hd_segment){hd_os_map(SEGMENT_BYTES), SEGMENT_BYTES};
    world->segment.header->used = sizeof(hd_segment_header);
    return 0;
}

static int free_world(G_GNUC_UNUSED void **state)
{
    hd_os_unmap(world->segment.header, SEGMENT_BYTES);
    g_free(world);
    return 0;
}

enum {
    RACED_PATHS = 20000
};

static gpointer add_paths(gpointer ids)
{
    for (uint32_t i = 0; i < RACED_PATHS; i++) {
        hd_node_id parent = hd_tree_child(&world->tree, HD_NODE_ROOT, 1 + i % 100);
        ((hd_node_id *)ids)[i] = hd_tree_child(&world->tree, parent, 1000 + i);
    }
    return NULL;
}

UNIT_TEST(racing_threads_agree_on_every_path)
{
    static hd_node_id ids[4][RACED_PATHS];
    GThread *threads[4];
    hd_tree_init(&world->tree, &world->segment, HD_TREE_NODES_MAX);
    for (int i = 0; i < 4; i++)
        threads[i] = g_thread_new("racer", add_paths, ids[i]);
    for (int i = 0; i < 4; i++)
        g_thread_join(threads[i]);

    g_autoptr(hd_segment_image) image = hd_segment_image_copy(world->segment.header);
    const hd_node_record *nodes =
        hd_segment_image_table(image, HD_KIND_NODE, HD_OWNER_PROCESS, sizeof *nodes).records;
    for (int i = 1; i < 4; i++)
        assert_memory_equal(ids[0], ids[i], sizeof ids[0]);
    for (uint32_t i = 0; i < RACED_PATHS; i++) {
        assert_int_equal(nodes[ids[0][i]].frame, 1000 + i);
        assert_int_equal(nodes[nodes[ids[0][i]].parent].frame, 1 + i % 100);
    }
}

UNIT_TEST(a_full_tree_gives_the_other_child)
{
    hd_tree_init(&world->tree, &world->segment, 3);
    hd_node_id known = hd_tree_child(&world->tree, hd_tree_child(&world->tree, HD_NODE_ROOT, 1), 2);
    hd_node_id other = hd_tree_child(&world->tree, known, 3);
    assert_int_equal(other, known | HD_NODE_OTHER);
    assert_int_equal(hd_tree_child(&world->tree, other, 4), other);
}

UNIT_TEST(full_totals_keep_time_under_an_ancestor)
{
    hd_tree_init(&world->tree, &world->segment, HD_TREE_NODES_MAX);
    hd_totals_init(&world->totals, &world->segment, 0, 64);
    hd_node_id caller = hd_tree_child(&world->tree, HD_NODE_ROOT, 1);
    for (hd_frame frame = 2; frame < 1000; frame++) {
        hd_node_id leaf = hd_tree_child(&world->tree, caller, frame);
        uint32_t index = hd_totals_find(&world->totals, &world->tree, leaf, leaf, HD_STATE_MPI);
        const hd_total_record *total = hd_totals_at(&world->totals, index);
        assert_int_equal(total->path, frame <= 52 ? leaf : caller | HD_NODE_OTHER);
        assert_int_equal(total->state, HD_STATE_MPI);
    }
}

UNIT_TEST(texts_are_stored_once_and_whole)
{
    hd_texts_init(&world->texts, &world->segment);
    hd_text_id ids[300];
    for (size_t i = 0; i < HD_COUNT(ids); i++) {
        g_autofree char *text = g_strnfill(i * 13 + 1, 'x');
        ids[i] = hd_texts_add(&world->texts, text);
        assert_int_equal(hd_texts_add(&world->texts, text), ids[i]);
    }
    g_autoptr(hd_segment_image) image = hd_segment_image_copy(world->segment.header);
    for (size_t i = 0; i < HD_COUNT(ids); i++)
        assert_int_equal(strlen(hd_segment_image_text(image, ids[i])), i * 13 + 1);
}

/* A day at 100 Hz would take too long; the charges here are a second each. */
UNIT_TEST(a_long_timeline_stays_small_and_fair)
{
    const uint64_t day_ns = 86400 * HD_SECOND;
    hd_thread_record thread = {0};
    hd_bins timeline;
    hd_bins_init(&timeline, &world->segment, 0, &thread, 0);
    for (uint64_t second = 0; second < 86400; second++) {
        bool is_afternoon = second >= 43200;
        hd_bins_add(&timeline, is_afternoon ? 2 : second % 4 == 0, HD_SECOND, 0,
                    (second + 1) * HD_SECOND);
    }
    assert_in_range(world->segment.header->used, 0, 40 << 10);

    g_autoptr(hd_segment_image) image = hd_segment_image_copy(world->segment.header);
    hd_records bins = hd_segment_image_table(image, HD_KIND_BIN, 0, sizeof(hd_bin_record));
    double share[3] = {0};
    for (uint32_t i = 0; i < bins.count; i++) {
        const hd_bin_record *bin = (const hd_bin_record *)bins.records + i;
        share[bin->total] +=
            (double)bin->filled / HD_BIN_FULL * (double)thread.bin_ns / (double)day_ns;
        assert_false(bin->total == 2 && (i + 1) * thread.bin_ns <= day_ns / 2);
    }
    assert_float_equal(share[0] + share[1] + share[2], 1, 0.001);
    assert_float_equal(share[1], 0.125, 0.02);
    assert_float_equal(share[2], 0.5, 0.001);
}

UNIT_TEST(time_that_is_charged_late_fills_its_gap_and_shifts_nothing)
{
    hd_thread_record thread = {0};
    hd_bins timeline;
    hd_bins_init(&timeline, &world->segment, 0, &thread, 0);
    for (uint64_t ms = 1; ms <= 300; ms++) {
        if (ms <= 100 || ms > 200)
            hd_bins_add(&timeline, ms > 200 ? 3 : 1, HD_MILLISECOND, 0, ms * HD_MILLISECOND);
    }
    for (int half = 0; half < 2; half++)
        hd_bins_add(&timeline, 2, 50 * HD_MILLISECOND, 0, 300 * HD_MILLISECOND);
    for (uint32_t i = 0; i < 300; i++) {
        const hd_bin_record *bin = hd_table_at(&timeline.records, i);
        assert_int_equal(bin->total, i / 100 + 1);
        assert_int_equal(bin->filled, HD_BIN_FULL);
    }
}

UNIT_TEST(a_garbled_image_is_read_within_bounds)
{
    hd_tree_init(&world->tree, &world->segment, HD_TREE_NODES_MAX);
    hd_texts_init(&world->texts, &world->segment);
    for (hd_frame frame = 1; frame < 500; frame++)
        hd_tree_child(&world->tree, HD_NODE_ROOT, frame);
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    size_t used = world->segment.header->used;
    for (int round = 0; round < 2000; round++) {
        g_autofree char *garbled = g_memdup2(world->segment.header, used);
        for (size_t block = sizeof(hd_segment_header); block < used; block += HD_BLOCK_ALIGNMENT) {
            if (g_rand_int_range(chance, 0, 4) == 0)
                garbled[block + g_rand_int_range(chance, 0, 28)] = (char)g_rand_int(chance);
        }
        g_autoptr(hd_segment_image) image = hd_segment_image_copy((hd_segment_header *)garbled);
        hd_records nodes =
            hd_segment_image_table(image, HD_KIND_NODE, HD_OWNER_PROCESS, sizeof(hd_node_record));
        assert_in_range(nodes.count, 0, 1 << 19);
        assert_in_range(strlen(hd_segment_image_text(image, g_rand_int(chance) % 2048)), 0, used);
    }
}

UNIT_TEST(a_metric_is_described_at_its_first_use_until_the_slots_are_full)
{
    static hd_metric made_up[HD_METRIC_SLOTS + 1];
    hd_values_init(&world->values, &world->segment);
    assert_int_equal(world->segment.header->used, sizeof(hd_segment_header));
    for (int i = 0; i <= HD_METRIC_SLOTS; i++) {
        g_snprintf(made_up[i].name, sizeof made_up[i].name, "m%d", i);
        _Atomic uint64_t *value = hd_values_exact(&world->values, &made_up[i], 5);
        assert_int_equal(value != NULL, i < HD_METRIC_SLOTS);
        assert_ptr_equal(hd_values_exact(&world->values, &made_up[i], 5), value);
    }
    g_autoptr(hd_segment_image) image = hd_segment_image_copy(world->segment.header);
    const hd_metric *read[HD_METRIC_SLOTS];
    hd_segment_image_metrics(image, read);
    for (int slot = 0; slot < HD_METRIC_SLOTS; slot++)
        assert_string_equal(read[slot]->name, made_up[slot].name);
}

UNIT_TEST(a_segment_of_format_1_has_its_metrics_by_their_slots)
{
    hd_table leaked;
    hd_table_init(&leaked, &world->segment, HD_KIND('A', 'M', 'T', '6'), HD_OWNER_PROCESS, 16, 1);
    hd_table_reach(&leaked, 0);
    /* Only the version tells: a later segment whose descriptors are lost has no such metric. */
    for (uint32_t version = 1; version <= HD_SEGMENT_VERSION; version++) {
        world->segment.header->version = version;
        g_autoptr(hd_segment_image) image = hd_segment_image_copy(world->segment.header);
        const hd_metric *read[HD_METRIC_SLOTS];
        hd_segment_image_metrics(image, read);
        for (int slot = 0; slot < HD_METRIC_SLOTS; slot++)
            assert_string_equal(read[slot] ? read[slot]->name : "",
                                slot == 6 && version == 1 ? "leaked" : "");
    }
}

#define IN_WORLD(test) cmocka_unit_test_setup_teardown(test, make_world, free_world)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_WORLD(racing_threads_agree_on_every_path),
        IN_WORLD(a_full_tree_gives_the_other_child),
        IN_WORLD(full_totals_keep_time_under_an_ancestor),
        IN_WORLD(a_metric_is_described_at_its_first_use_until_the_slots_are_full),
        IN_WORLD(a_segment_of_format_1_has_its_metrics_by_their_slots),
        IN_WORLD(texts_are_stored_once_and_whole),
        IN_WORLD(a_long_timeline_stays_small_and_fair),
        IN_WORLD(time_that_is_charged_late_fills_its_gap_and_shifts_nothing),
        IN_WORLD(a_garbled_image_is_read_within_bounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
