#include "host/store/migration/frames_from_1.h"

#include <string.h>

static bool is_call_of(const char *name, const char *prefix)
{
    return g_str_has_prefix(name, prefix) && g_ascii_isupper(name[strlen(prefix)]);
}

/* For a function known by name alone. Of a kernel and an agent's frame, only `is_kernel` tells. */
static hd_frame_kind kind_of_named(const char *name, bool is_kernel)
{
    static const char *const of_threads[] = {"pthread_", "sem_", "mtx_", "cnd_", "thrd_"};
    if (hd_kind_of_symbol(name) == HD_FRAME_MPI)
        return HD_FRAME_MPI;
    if (is_call_of(name, "cuda") || is_call_of(name, "cu"))
        return HD_FRAME_GPU_CALL;
    for (size_t i = 0; i < G_N_ELEMENTS(of_threads); i++) {
        if (g_str_has_prefix(name, of_threads[i]))
            return HD_FRAME_THREAD_CALL;
    }
    return is_kernel ? HD_FRAME_GPU_KERNEL : HD_FRAME_AGENT;
}

bool hd_migrate_frame(hd_frame frame, const char *text, hd_named_stack *stack, hd_frame *today)
{
    if (hd_frame_module(frame) == HD_FORMAT_1_REGION) {
        *today = hd_frame_of_kind(HD_FRAME_REGION, hd_frame_name(frame), hd_frame_place(frame));
        return false;
    }
    /* Python's text was a name, a line and a file. */
    g_auto(GStrv) fields = g_strsplit(text, "\x1f", 3);
    if (hd_frame_module(frame) == HD_FORMAT_1_MARKER)
        hd_named_stack_add(stack, HD_FRAME_MARKER, text, NULL, 0);
    else if (g_strv_length(fields) == 3)
        hd_named_stack_add(stack, HD_FRAME_PYTHON, fields[0], fields[2],
                           (uint32_t)g_ascii_strtoull(fields[1], NULL, 10));
    else
        hd_named_stack_add(stack, kind_of_named(text, g_str_has_prefix(text, "_Z")), text, NULL, 0);
    return true;
}

void hd_migrate_named_frame(hd_named_stack *stack, const char *name, const char *file,
                            uint32_t line)
{
    hd_frame_kind kind = *name == '[' ? HD_FRAME_MARKER : kind_of_named(name, false);
    if (file || kind == HD_FRAME_AGENT)
        kind = file && g_str_has_suffix(file, ".py") ? HD_FRAME_PYTHON : hd_kind_of_symbol(name);
    hd_named_stack_add(stack, kind, name, file, line);
}

static void kind_of_code(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    const char *text = (const char *)sqlite3_value_text(values[0]), *name = text ? text : "";
    bool has_module = sqlite3_value_int(values[1]), has_file = sqlite3_value_int(values[2]);
    hd_frame_kind kind = has_module ? hd_kind_of_symbol(name)
                         : has_file ? HD_FRAME_PYTHON
                                    : kind_of_named(name, sqlite3_value_int(values[3]));
    sqlite3_result_int(context, (int)kind);
}

/* Kind 0 was all named code, and the other three have kept their numbers. */
bool hd_migrate_functions(sqlite3 *database)
{
    return sqlite3_create_function(database, "kind_of_code", 4, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                   NULL, kind_of_code, NULL, NULL) == SQLITE_OK &&
           sqlite3_exec(
               database,
               "INSERT INTO temp.functions SELECT id, name, module, CASE kind WHEN 0 THEN"
               " kind_of_code(name, module IN (SELECT id FROM main.modules WHERE path != ''),"
               " id IN (SELECT function FROM main.sites WHERE file),"
               " EXISTS (SELECT 1 FROM main.functions WHERE name GLOB 'cu*Launch*'))"
               " ELSE kind END FROM main.functions",
               NULL, NULL, NULL) == SQLITE_OK;
}
