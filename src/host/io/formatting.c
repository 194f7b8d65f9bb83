#include "host/io/formatting.h"

#include "core/base/attributes.h"
#include "core/base/classifier.h"

#include <string.h>

#define LEAST_LINE_NS (5 * HD_MILLISECOND)
#define LEAST_LINE_SHARE 0.005
/* No formatter makes less text than this, so fewer bytes mean that the text went elsewhere. */
#define SLOWEST_BYTES_PER_NS 0.002
/* Text is often made in one function of the user's, and written by a near relative. */
#define USERS_CALLERS 2
/* A relative that writes only once, as a checkpoint at the end, most likely has other data. */
#define LEAST_RELATIVES_CALLS 4
/* Of the time in Fortran's runtime: less than this in libc's formatters is unformatted I/O. */
#define LEAST_FORMATTED_SHARE 0.1

typedef enum {
    PLAIN,
    IN_FORTRAN,
    PRINTS,
    SCANS
} work_kind;

typedef struct {
    hd_id line; /* the path that calls the outermost of the functions meant, unless PLAIN */
    work_kind kind;
} path_work;

struct hd_formatting {
    hd_path_roles *roles;
    GByteArray *of_function; /* work_kind */
    GArray *of_path;         /* path_work */
};

hd_formatting *hd_formatting_new(hd_path_roles *roles)
{
    hd_formatting *formatting = g_new(hd_formatting, 1);
    *formatting = (hd_formatting){roles, g_byte_array_new(),
                                  g_array_set_size(g_array_new(FALSE, TRUE, sizeof(path_work)), 1)};
    return formatting;
}

void hd_formatting_free(hd_formatting *formatting)
{
    g_byte_array_unref(formatting->of_function);
    g_array_unref(formatting->of_path);
    g_free(formatting);
}

static work_kind kind_of_function(const hd_function *function)
{
    /* Class 0 is any, for templates and for libraries that programs hold a copy of. */
    static const struct {
        const char *part;
        unsigned classes;
        work_kind kind;
    } known[] = {
        {"printf", HD_CLASS_LIBC, PRINTS},
        {"scanf", HD_CLASS_LIBC, SCANS},
        {"strtod", HD_CLASS_LIBC, SCANS},
        {"strtof", HD_CLASS_LIBC, SCANS},
        {"strtol", HD_CLASS_LIBC, SCANS},
        {"::_M_insert<", HD_CLASS_LIBCXX, PRINTS},
        {"num_put<", HD_CLASS_LIBCXX, PRINTS},
        {"to_chars", HD_CLASS_LIBCXX, PRINTS},
        {"::_M_extract<", HD_CLASS_LIBCXX, SCANS},
        {"num_get<", HD_CLASS_LIBCXX, SCANS},
        {"from_chars", HD_CLASS_LIBCXX, SCANS},
        {"PyOS_double_to_string", HD_CLASS_INTERPRETER, PRINTS},
        {"PyUnicode_Format", HD_CLASS_INTERPRETER, PRINTS},
        {"PyObject_Format", HD_CLASS_INTERPRETER, PRINTS},
        {"PyFloat_FromString", HD_CLASS_INTERPRETER, SCANS},
        {"::vformat", 0, PRINTS},
    };
    if (function->kind > HD_FRAME_UNNAMED || !function->name || !function->module)
        return PLAIN;
    hd_code_class code_class = hd_classify_module(function->module);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if ((!known[i].classes || known[i].classes & code_class) &&
            strstr(function->name, known[i].part))
            return known[i].kind;
    }
    /* Its entry points end in jumps to functions that have no names. */
    return code_class == HD_CLASS_FORTRAN ? IN_FORTRAN : PLAIN;
}

static path_work work_at(hd_formatting *formatting, hd_id wanted)
{
    const hd_paths *paths = formatting->roles->paths;
    while (formatting->of_function->len < paths->functions->len) {
        guint8 kind = kind_of_function(hd_paths_function(paths, formatting->of_function->len));
        g_byte_array_append(formatting->of_function, &kind, 1);
    }
    while (formatting->of_path->len <= wanted) {
        const hd_path *path = hd_paths_path(paths, formatting->of_path->len);
        path_work work = g_array_index(formatting->of_path, path_work, path->parent);
        work_kind own = formatting->of_function->data[hd_paths_site(paths, path->site)->function];
        if (work.kind == PLAIN)
            work = (path_work){path->parent, own};
        else if (work.kind == IN_FORTRAN && own != PLAIN)
            work.kind = own;
        g_array_append_val(formatting->of_path, work);
    }
    return g_array_index(formatting->of_path, path_work, wanted);
}

/* The interpreter's own frames are folded into the Python line, so only the physical path has them.
 */
static path_work work_of(hd_formatting *formatting, const hd_cost *cost)
{
    const hd_paths *paths = formatting->roles->paths;
    path_work work = work_at(formatting, cost->path);
    if (work.kind == PLAIN && hd_path_function(paths, cost->path)->kind == HD_FRAME_PYTHON)
        return (path_work){cost->path, work_at(formatting, cost->physical).kind};
    return work;
}

typedef struct {
    hd_id line;
    uint64_t ns[SCANS + 1];
} line_time;

static bool is_below(const hd_paths *paths, hd_id path, hd_id above)
{
    while (path > above)
        path = hd_paths_path(paths, path)->parent;
    return path == above;
}

/* The row below `above` that moved the most, if all there together moved `least_bytes`. */
static const hd_io_row *row_below(const hd_paths *paths, const GArray *rows, hd_id above,
                                  hd_io_operation operation, double least_bytes)
{
    const hd_io_row *most = NULL;
    for (guint i = 0; i < rows->len; i++) {
        const hd_io_row *row = &g_array_index(rows, hd_io_row, i);
        if (row->operation != operation || row->file.kind >= HD_IO_CHANNEL ||
            !is_below(paths, row->path, above))
            continue;
        least_bytes -= (double)row->counts.bytes;
        most = most && most->counts.bytes >= row->counts.bytes ? most : row;
    }
    return least_bytes <= 0 ? most : NULL;
}

static const hd_io_row *row_near(const hd_paths *paths, const GArray *rows, hd_id line,
                                 hd_io_operation operation, uint64_t ns)
{
    for (int callers = -1; line && callers <= USERS_CALLERS;) {
        const hd_io_row *row =
            row_below(paths, rows, line, operation, SLOWEST_BYTES_PER_NS * (double)ns);
        if (row && (callers < 1 || row->counts.calls >= LEAST_RELATIVES_CALLS))
            return row;
        const hd_site *site = hd_path_site(paths, line);
        const char *module = hd_paths_function(paths, site->function)->module;
        callers += !site->inlined && hd_classify_module(module) != HD_CLASS_INTERPRETER;
        line = hd_paths_path(paths, line)->parent;
    }
    return NULL;
}

uint64_t hd_formatting_add_rows(hd_formatting *formatting, const hd_costs *costs, uint32_t thread,
                                GArray *rows)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, TRUE, sizeof(line_time));
    g_autoptr(hd_id_map) index = NULL;
    uint64_t thread_ns = 0, added_ns = 0;
    for (guint i = 0; rows->len && i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        path_work work = work_of(formatting, cost);
        thread_ns += cost->time_ns;
        if (work.kind == PLAIN || cost->state != HD_STATE_WORK ||
            hd_path_is(formatting->roles, cost->path, HD_ROLE_IO))
            continue;
        index = index ? index : hd_id_map_new();
        guint number = hd_id_map_add(index, work.line, 0, lines->len + 1);
        g_array_set_size(lines, MAX(lines->len, number));
        g_array_index(lines, line_time, number - 1).line = work.line;
        g_array_index(lines, line_time, number - 1).ns[work.kind] += cost->cpu_ns;
    }
    for (guint i = 0; i < lines->len; i++) {
        const line_time *time = &g_array_index(lines, line_time, i);
        uint64_t certain_ns = time->ns[PRINTS] + time->ns[SCANS];
        uint64_t ns = certain_ns + time->ns[IN_FORTRAN];
        if (ns < LEAST_LINE_NS || (double)ns < LEAST_LINE_SHARE * (double)thread_ns ||
            (double)certain_ns < LEAST_FORMATTED_SHARE * (double)ns)
            continue;
        bool prints = time->ns[PRINTS] >= time->ns[SCANS];
        const hd_io_row *near = row_near(formatting->roles->paths, rows, time->line,
                                         prints ? HD_IO_WRITE : HD_IO_READ, ns);
        if (!near)
            continue;
        hd_io_row row = {.file = near->file,
                         .path = time->line,
                         .operation = prints ? HD_IO_PRINT : HD_IO_SCAN,
                         .thread = thread,
                         .counts.time_ns = ns};
        g_array_append_val(rows, row);
        added_ns += ns;
    }
    return added_ns;
}
