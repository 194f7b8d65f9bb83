#include "host/debug/places.h"

#include "core/base/classifier.h"
#include "host/report/stack_groups_text.h"
#include "host/report/text/names.h"

#include <string.h>

#define FRAME(stack, i) (&g_array_index(stack, hd_named_frame, i))

/* The first frame that is the program's. A crashed rank waits in heddle's signal handler. */
static guint first_level(const hd_named_stack *stack)
{
    guint first = 0;
    bool in_heddle = false;
    for (guint i = 0; i < stack->len && !first; i++) {
        const char *function = FRAME(stack, i)->function;
        if (in_heddle && strcmp(function, "<signal handler called>") == 0)
            first = i + 1;
        in_heddle |= !*function;
    }
    return first;
}

static hd_named_stack *programs_stack(const hd_gdb *gdb)
{
    hd_named_stack *stack = hd_named_stack_new();
    for (guint i = first_level(gdb->stack); i < gdb->stack->len; i++) {
        const hd_named_frame *frame = FRAME(gdb->stack, i);
        if (*frame->function)
            hd_named_stack_add(stack, frame->kind, frame->function, frame->file, frame->line);
    }
    return stack;
}

guint hd_own_level(const hd_gdb *gdb)
{
    g_autoptr(GArray) outside = hd_stack_cut_at_mpi(gdb->stack);
    guint first = hd_stack_mpi_function(gdb->stack) ? gdb->stack->len - outside->len + 1 : 0;
    for (guint i = MAX(first, first_level(gdb->stack)); i < gdb->stack->len; i++) {
        if (hd_is_users_file(FRAME(gdb->stack, i)->file))
            return i;
    }
    return first_level(gdb->stack);
}

void hd_forget_interrupt(hd_gdb *gdb)
{
    const char *text = gdb->answer->str, *start = g_strrstr(text, " received signal SIGINT");
    while (start && start > text && *start != '\n')
        start--;
    if (start)
        g_string_truncate(gdb->answer, (gsize)(start - text));
}

static void add_place(hd_gdb *gdb, const char *verb)
{
    guint level = hd_own_level(gdb), inner = level;
    const hd_named_frame *own = FRAME(gdb->stack, level);
    while (inner > first_level(gdb->stack) && !*FRAME(gdb->stack, inner - 1)->function)
        inner--;
    const char *callee = hd_stack_mpi_function(gdb->stack);
    if (!callee && inner > first_level(gdb->stack))
        callee = FRAME(gdb->stack, inner - 1)->function;
    g_string_append_printf(gdb->answer, "%s in ", gdb->frozen ? "crashed" : verb);
    g_autofree char *place = hd_place(own->file, own->line);
    if (callee && !*place)
        g_string_append_printf(gdb->answer, "%s\n", callee);
    else
        g_string_append_printf(gdb->answer, "%s%s%s%s%s\n", callee ? callee : "",
                               callee ? ", called from " : "", own->function, *place ? " at " : "",
                               place);
}

void hd_tell_places(hd_session *session, const GPtrArray *gdbs, const char *verb)
{
    g_autofree gsize *lengths = g_new(gsize, gdbs->len + 1);
    for (guint i = 0; i < gdbs->len; i++) {
        hd_gdb *gdb = HD_GDB_AT(gdbs, i);
        hd_forget_interrupt(gdb);
        if (gdb->stack->len > 0) {
            add_place(gdb, verb);
            hd_gdb_command(gdb, "with print frame-info source-line -- frame %u", hd_own_level(gdb));
        }
        lengths[i] = gdb->answer->len;
    }
    hd_session_await(session, gdbs);
    /* Only the line's number and text are wanted, and they may follow an address. */
    for (guint i = 0; i < gdbs->len; i++) {
        GString *answer = HD_GDB_AT(gdbs, i)->answer;
        g_autofree char *said = g_strdup(answer->str + lengths[i]);
        const char *tab = strchr(said, '\t');
        g_string_truncate(answer, lengths[i]);
        if (tab)
            g_string_append(answer, g_str_has_prefix(said, "0x") ? tab + 1 : said);
    }
}

void hd_select_crashed_threads(hd_session *session, const GPtrArray *gdbs)
{
    for (guint i = 0; i < gdbs->len; i++) {
        if (HD_GDB_AT(gdbs, i)->own_code->len > 0 && !HD_GDB_AT(gdbs, i)->frozen)
            hd_gdb_command(HD_GDB_AT(gdbs, i), "thread apply all -c bt -frame-arguments none 16");
    }
    hd_session_await(session, gdbs);
    for (guint i = 0; i < gdbs->len; i++) {
        const char *text = HD_GDB_AT(gdbs, i)->answer->str;
        const char *frame = strstr(text, " " HD_FREEZING_FUNCTIONS);
        const char *heading = frame ? g_strrstr_len(text, frame - text, "\nThread ") : NULL;
        if (heading)
            hd_gdb_command(HD_GDB_AT(gdbs, i), "thread %lu",
                           strtoul(heading + strlen("\nThread "), NULL, 10));
    }
    hd_session_await(session, gdbs);
}

void hd_print_merged_stacks(const GPtrArray *gdbs)
{
    g_autoptr(hd_stack_groups) groups = hd_stack_groups_new(false);
    for (guint i = 0; i < gdbs->len; i++) {
        const hd_gdb *gdb = HD_GDB_AT(gdbs, i);
        g_autoptr(GArray) stack = programs_stack(gdb);
        bool is_cut = gdb->stack->len == HD_GDB_MAX_FRAMES;
        hd_stack_groups_add(groups, gdb->rank, stack,
                            is_cut ? "the innermost frames; `where -20` shows the outermost"
                                   : NULL);
    }
    hd_text text = hd_text_for(stdout);
    hd_print_stack_groups(&text, groups);
    fflush(stdout);
}
