/* Frames keep their kinds and fields from the segment to the job, and those of format 1 get theirs.
 */
#include "support/unit.h"

#include "core/format/mpi_table.h"
#include "core/os/memory.h"
#include "core/tally/texts.h"
#include "core/tally/tree.h"
#include "host/segment/naming.h"
#include "host/store/migration/frames_from_1.h"

#define SEGMENT_BYTES (1 << 20)

typedef struct {
    hd_frame_kind kind;
    const char *function, *file;
    size_t line;
} expectation;

static hd_segment segment;
static hd_texts texts;
static hd_tree tree;

static int make_segment(G_GNUC_UNUSED void **state)
{
    segment = (hd_segment){hd_os_map(SEGMENT_BYTES), SEGMENT_BYTES};
    segment.header->used = sizeof(hd_segment_header);
    return !(hd_texts_init(&texts, &segment) && hd_tree_init(&tree, &segment, 64));
}

static hd_frame named(hd_frame_kind kind, const char *name, hd_node_id place)
{
    return hd_frame_of_kind(kind, hd_texts_add(&texts, name), place);
}

static void check_top(const hd_named_stack *stack, expectation expected)
{
    const hd_named_frame *top = &g_array_index(stack, hd_named_frame, 0);
    assert_string_equal(top->function, expected.function);
    assert_int_equal(top->kind, expected.kind);
    assert_int_equal(g_strcmp0(top->file, expected.file), 0);
    assert_int_equal(top->line, expected.line);
}

static hd_marker check(hd_frame frame, expectation expected)
{
    g_autoptr(hd_job) job = hd_job_new();
    g_autoptr(hd_symbols) symbols = hd_symbols_new();
    g_autoptr(hd_naming) naming = hd_naming_new(job, symbols);
    g_autoptr(hd_segment_image) image = hd_segment_image_copy(segment.header);
    hd_naming_use(naming, image);
    hd_id path = hd_naming_extend(naming, 0, frame);
    g_autoptr(GArray) stack = hd_paths_stack(job->paths, path);
    check_top(stack, expected);
    return hd_path_function(job->paths, path)->marker;
}

UNIT_TEST(each_kind_is_named)
{
    check(hd_frame_of_kind(HD_FRAME_MPI, HEDDLE_MPI_Send, 0),
          (expectation){HD_FRAME_MPI, "MPI_Send", NULL, 0});
    check(named(HD_FRAME_GPU_KERNEL, "_Z4axpyv", 0),
          (expectation){HD_FRAME_GPU_KERNEL, "axpy", NULL, 0});
    hd_node_id line = hd_tree_child(&tree, HD_NODE_ROOT, named(HD_FRAME_NATIVE, "/a\x1f.py", 14));
    check(named(HD_FRAME_PYTHON, "Mesh.smooth", line),
          (expectation){HD_FRAME_PYTHON, "Mesh.smooth", "/a\x1f.py", 14});
    for (hd_marker marker = HD_MARKER_NONE + 1; marker < HD_MARKERS; marker++)
        assert_int_equal(check(hd_marker_frame(marker),
                               (expectation){HD_FRAME_MARKER, hd_marker_name(marker), NULL, 0}),
                         marker);
}

UNIT_TEST(a_name_gives_no_kind)
{
    check(named(HD_FRAME_REGION, "MPI_Phase", 0),
          (expectation){HD_FRAME_REGION, "MPI_Phase", NULL, 0});
    assert_int_equal(
        check(named(HD_FRAME_AGENT, "[idle]", 0), (expectation){HD_FRAME_AGENT, "[idle]", NULL, 0}),
        HD_MARKER_NONE);
}

UNIT_TEST(numbers_out_of_range_are_harmless)
{
    check(hd_frame_of_kind(HD_FRAME_MPI, 99999, 99999),
          (expectation){HD_FRAME_MPI, "[unnamed]", NULL, 0});
    check(hd_frame_of_kind(HD_FRAME_MARKER, 99999, 0),
          (expectation){HD_FRAME_MARKER, "[unnamed]", NULL, 0});
    check(hd_frame_of_kind(HD_FRAME_KINDS, 1, 1),
          (expectation){HD_FRAME_MARKER, "[code of no module]", NULL, 0});
}

UNIT_TEST(checkpoints_of_format_1_get_kinds)
{
    static const struct {
        uint32_t module;
        const char *text;
        expectation expected;
    } cases[] = {
        {0xfffd, "MPI_Recv", {HD_FRAME_MPI, "MPI_Recv", NULL, 0}},
        {0xfffd, "run\0377\037/a.py", {HD_FRAME_PYTHON, "run", "/a.py", 7}},
        {0xfffd, "cudaMemcpy", {HD_FRAME_GPU_CALL, "cudaMemcpy", NULL, 0}},
        {0xfffd, "_Z4axpyv", {HD_FRAME_GPU_KERNEL, "axpy", NULL, 0}},
        {0xfffd, "pthread_join", {HD_FRAME_THREAD_CALL, "pthread_join", NULL, 0}},
        {0xfffd, "cut", {HD_FRAME_AGENT, "cut", NULL, 0}},
        {0xfffe, "setup", {HD_FRAME_REGION, "setup", NULL, 0}},
        {0xffff, "[idle]", {HD_FRAME_MARKER, "[idle]", NULL, 0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check(hd_frame_make(cases[i].module, hd_texts_add(&texts, cases[i].text)),
              cases[i].expected);
}

UNIT_TEST(recordings_of_format_1_get_kinds)
{
    static const hd_frame_kind expected[] = {
        HD_FRAME_NATIVE,     HD_FRAME_MPI,     HD_FRAME_MPI,    HD_FRAME_PYTHON, HD_FRAME_GPU_CALL,
        HD_FRAME_GPU_KERNEL, HD_FRAME_UNNAMED, HD_FRAME_REGION, HD_FRAME_MARKER};
    sqlite3 *database;
    assert_int_equal(sqlite3_open(":memory:", &database), SQLITE_OK);
    assert_int_equal(
        sqlite3_exec(
            database,
            "CREATE TABLE modules(id, path); INSERT INTO modules VALUES (1, ''), (2, '/app');"
            "CREATE TABLE sites(function, file); INSERT INTO sites VALUES (1, 1), (2, 0), (4, 2);"
            "CREATE TABLE functions(id, name, module, kind); INSERT INTO functions VALUES"
            " (1, 'main', 2, 0), (2, 'MPI_Send', 1, 0), (3, 'PMPI_Send', 2, 0), (4, 'run', 1, 0),"
            " (5, 'cudaLaunchKernel', 1, 0), (6, 'axpy', 1, 0), (7, 'app+0x10', 2, 1),"
            " (8, 'MPI_Phase', 1, 2), (9, '[idle]', 1, 3);"
            "CREATE TEMP TABLE functions(id, name, module, kind)",
            NULL, NULL, NULL),
        SQLITE_OK);
    assert_true(hd_migrate_functions(database));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_autoptr(sqlite3_stmt) row =
            hd_find_row(database, "SELECT kind FROM functions WHERE id = ?", (int64_t)i + 1, 0);
        assert_int_equal(sqlite3_column_int(row, 0), expected[i]);
    }
    sqlite3_close(database);
}

UNIT_TEST(findings_of_format_1_get_kinds)
{
    static const expectation cases[] = {{HD_FRAME_MPI, "MPI_Recv", NULL, 0},
                                        {HD_FRAME_MARKER, "[idle]", NULL, 0},
                                        {HD_FRAME_PYTHON, "run", "a.py", 7},
                                        {HD_FRAME_NATIVE, "main", "a.c", 3},
                                        {HD_FRAME_NATIVE, "solve", NULL, 0}};
    for (const expectation *each = cases; each < cases + G_N_ELEMENTS(cases); each++) {
        g_autoptr(GArray) stack = hd_named_stack_new();
        hd_migrate_named_frame(stack, each->function, each->file, (uint32_t)each->line);
        check_top(stack, *each);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_kind_is_named),
                                       cmocka_unit_test(a_name_gives_no_kind),
                                       cmocka_unit_test(numbers_out_of_range_are_harmless),
                                       cmocka_unit_test(checkpoints_of_format_1_get_kinds),
                                       cmocka_unit_test(recordings_of_format_1_get_kinds),
                                       cmocka_unit_test(findings_of_format_1_get_kinds)};
    return cmocka_run_group_tests(tests, make_segment, NULL);
}
