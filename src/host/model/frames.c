#include "host/model/frames.h"

#include <string.h>

static const char *const marker_names[HD_MARKERS] = {
    [HD_MARKER_NONE] = "",
    [HD_MARKER_INCOMPLETE] = "[incomplete]",
    [HD_MARKER_UNRESOLVED] = "[unresolved]",
    [HD_MARKER_LOCK_HELD] = "[holding a lock]",
    [HD_MARKER_LOCK_WAIT] = "[waiting for a lock]",
    [HD_MARKER_IDLE] = "[idle]",
    [HD_MARKER_OVERHEAD] = "[runtime]",
    [HD_MARKER_OWN] = "[heddle]",
    [HD_MARKER_UNSAMPLED] = "[not sampled]",
    [HD_MARKER_KERNEL] = "[kernel]",
    [HD_MARKER_OTHER] = "[other]",
    [HD_MARKER_NO_MODULE] = "[code of no module]",
    [HD_MARKER_NO_PATH] = "[no path]",
    [HD_MARKER_UNKNOWN_LAUNCH] = "[unknown launch]",
    [HD_MARKER_COPY_TO_DEVICE] = "[copy to device]",
    [HD_MARKER_COPY_TO_HOST] = "[copy to host]",
    [HD_MARKER_COPY_ON_DEVICE] = "[copy on device]",
    [HD_MARKER_COPY_ON_HOST] = "[copy on host]",
    [HD_MARKER_COPY_TO_PEER] = "[copy to peer]",
    [HD_MARKER_FILL] = "[memset]",
    [HD_MARKER_IMPORT] = "[import]",
    [HD_MARKER_INTERPRETER] = "[interpreter]",
    [HD_MARKER_GIL_HELD] = "[holding the GIL]",
};

const char *hd_marker_name(hd_marker marker)
{
    return marker < HD_MARKERS ? marker_names[marker] : "";
}

hd_marker hd_marker_of(hd_frame_kind kind, const char *name)
{
    hd_marker marker = kind == HD_FRAME_MARKER ? HD_MARKERS - 1 : HD_MARKER_NONE;
    while (marker != HD_MARKER_NONE && strcmp(marker_names[marker], name) != 0)
        marker--;
    return marker;
}

/* The standard's names have one capital after the prefix, which few of a program's own have. */
hd_frame_kind hd_kind_of_symbol(const char *symbol)
{
    const char *name = hd_mpi_standard_name(symbol);
    size_t prefix = strncmp(name, "MPI_", 4) == 0 ? 4 : strncmp(name, "MPIX_", 5) == 0 ? 5 : 0;
    if (prefix == 0 || !g_ascii_isupper(name[prefix]))
        return HD_FRAME_NATIVE;
    const char *rest = name + prefix + 1;
    return *rest && !rest[strspn(rest, "abcdefghijklmnopqrstuvwxyz0123456789_")] ? HD_FRAME_MPI
                                                                                 : HD_FRAME_NATIVE;
}

static void clear_frame(gpointer element)
{
    hd_named_frame *frame = element;
    g_free(frame->function);
    g_free(frame->file);
}

hd_named_stack *hd_named_stack_new(void)
{
    GArray *stack = g_array_new(FALSE, FALSE, sizeof(hd_named_frame));
    g_array_set_clear_func(stack, clear_frame);
    return stack;
}

void hd_named_stack_add(hd_named_stack *stack, hd_frame_kind kind, const char *function,
                        const char *file, uint32_t line)
{
    hd_named_frame frame = {kind, hd_marker_of(kind, function), g_strdup(function), g_strdup(file),
                            line};
    g_array_append_val(stack, frame);
}

void hd_named_stack_append(hd_named_stack *stack, const char *symbol, const char *file,
                           uint32_t line)
{
    hd_named_stack_add(stack, hd_kind_of_symbol(symbol), symbol, file, line);
}

bool hd_named_stacks_are_equal(const hd_named_stack *one, const hd_named_stack *other)
{
    bool equal = one->len == other->len;
    for (guint i = 0; equal && i < one->len; i++) {
        const hd_named_frame *a = &g_array_index(one, hd_named_frame, i);
        const hd_named_frame *b = &g_array_index(other, hd_named_frame, i);
        equal = a->line == b->line && g_strcmp0(a->function, b->function) == 0 &&
                g_strcmp0(a->file, b->file) == 0;
    }
    return equal;
}
