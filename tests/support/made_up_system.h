/* A folder that stands in for the root of a machine's /sys and /proc, as a cmocka fixture. */
#pragma once

#include "support/unit.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

static char *system_root;

static inline int make_system(G_GNUC_UNUSED void **state)
{
    system_root = g_dir_make_tmp("system-XXXXXX", NULL);
    return system_root ? 0 : -1;
}

static inline int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                               G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path);
}

static inline int remove_system(G_GNUC_UNUSED void **state)
{
    int result = nftw(system_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(system_root);
    return result;
}

static inline void put_file(const char *path, const char *text)
{
    g_autofree char *whole = g_strconcat(system_root, path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);
    assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
    assert_true(g_file_set_contents_full(whole, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

#define SYSTEM_TEST(name) cmocka_unit_test_setup_teardown(name, make_system, remove_system)
