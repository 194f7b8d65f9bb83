/* The sweep of live segments that other versions of heddle have left. */
#include "support/unit.h"

#include "core/job/checkpoint.h"
#include "core/job/live.h"
#include "core/os/clock.h"

#include <glib.h>
#include <glib/gstdio.h>
#include <limits.h>

typedef enum {
    REMOVED,
    KEPT,
    SAVED
} outcome;

/* Sweeps the segment of a dead process whose run's folder exists. */
static outcome sweep(uint32_t version, uint64_t start_epoch_ns)
{
    g_autofree char *folder = g_dir_make_tmp("heddle-live-XXXXXX", NULL);
    hd_segment_header header = {.version = version,
                                .header_size = sizeof header,
                                .used = sizeof header,
                                .run_id = 1,
                                .start_epoch_ns = start_epoch_ns,
                                .pid = 7,
                                .host = "host"};
    memcpy(header.magic, HD_SEGMENT_MAGIC, sizeof header.magic);
    g_strlcpy(header.parts, folder, sizeof header.parts);
    char live[PATH_MAX];
    assert_true(hd_live_path(folder, &header, live, sizeof live));
    assert_true(g_file_set_contents(live, (const char *)&header, sizeof header, NULL));

    hd_live_sweep(folder);

    g_autofree char *of_host = g_build_filename(folder, "@host", NULL);
    g_autofree char *checkpoint = g_build_filename(of_host, "7-0.z", NULL);
    g_autofree char *bytes = NULL;
    gsize size;
    bool is_saved = g_file_get_contents(checkpoint, &bytes, &size, NULL);
    bool is_kept = g_remove(live) == 0;
    g_remove(checkpoint);
    g_rmdir(of_host);
    assert_int_equal(g_rmdir(folder), 0);
    if (!is_saved)
        return is_kept ? KEPT : REMOVED;
    assert_false(is_kept);
    assert_true(hd_checkpoint_is_whole(bytes, size));
    assert_int_equal(((const hd_segment_header *)bytes)->version, version);
    return SAVED;
}

UNIT_TEST(a_segment_of_any_known_version_is_saved_however_old)
{
    for (uint32_t version = 1; version <= HD_SEGMENT_VERSION; version++) {
        assert_int_equal(sweep(version, hd_os_epoch_ns()), SAVED);
        assert_int_equal(sweep(version, 0), SAVED);
    }
}

UNIT_TEST(a_segment_of_a_later_version_is_left_until_it_is_old)
{
    assert_int_equal(sweep(HD_SEGMENT_VERSION + 1, hd_os_epoch_ns()), KEPT);
    assert_int_equal(sweep(HD_SEGMENT_VERSION + 1, 0), REMOVED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_segment_of_any_known_version_is_saved_however_old),
        cmocka_unit_test(a_segment_of_a_later_version_is_left_until_it_is_old),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
