#include "host/fault/overflows.h"

#include "host/util/figures.h"

#include <inttypes.h>
#include <string.h>

/* Of the limit. With no frame this large, the depth of the calls is at fault. */
#define LARGE_FRAME_SHARE 0.25
#define MEBIBYTE (UINT64_C(1) << 20)

/* The thread passed the declaration as it made room for the array. */
static void move_to_declaration(const hd_paths *paths, const hd_overflow *overflow,
                                hd_finding *finding)
{
    const hd_site *site = hd_path_site(paths, overflow->largest);
    const char *function = hd_paths_function(paths, site->function)->name;
    hd_named_stack *stack = hd_named_stack_new();
    for (guint i = 0; i < finding->stack->len; i++) {
        const hd_named_frame *frame = &g_array_index(finding->stack, hd_named_frame, i);
        if (stack->len || strcmp(frame->function, function) == 0)
            hd_named_stack_add(stack, frame->kind, frame->function, frame->file,
                               stack->len ? frame->line : overflow->array_line);
    }
    if (stack->len == 0) {
        g_array_unref(stack);
        return;
    }
    hd_finding_move(finding, stack, "failed here");
}

static char *limit_cure(const hd_overflow_record *record, hd_finding *finding)
{
    /* The frame that failed may have callees of its own. */
    uint64_t mebibytes = 2 * (MAX(record->used_bytes, record->limit_bytes) / MEBIBYTE + 1);
    if (record->owner == HD_STACK_OF_FIRST_THREAD)
        return g_strdup_printf("run `ulimit -s %" PRIu64
                               "` before the program starts, on every host. "
                               "OMP_STACKSIZE does not apply to the first thread",
                               mebibytes << 10);
    if (record->owner != HD_STACK_OF_OPENMP)
        return g_strdup_printf("give this thread a stack of %" PRIu64 " MiB, as with "
                               "pthread_attr_setstacksize",
                               mebibytes);
    g_autofree char *size = g_strdup_printf("%" PRIu64 "M", mebibytes);
    hd_finding_add_setting(finding, "OMP_STACKSIZE", size);
    return g_strdup_printf("set OMP_STACKSIZE=%s, since this is a thread of OpenMP", size);
}

void hd_explain_overflow(const hd_paths *paths, const hd_overflow *overflow, hd_finding *finding)
{
    const hd_overflow_record *record = &overflow->record;
    if (!record->limit_bytes)
        return;
    bool is_large = overflow->largest &&
                    (double)record->frame_bytes >= LARGE_FRAME_SHARE * (double)record->limit_bytes;
    g_autoptr(GString) message = g_string_new(finding->message);
    g_string_append_printf(message, "\nThe thread's stack has %s",
                           hd_bytes(record->limit_bytes).text);
    if (is_large)
        g_string_append_printf(message, ", and the frame of %s takes %s",
                               hd_path_function(paths, overflow->largest)->name,
                               hd_bytes(record->frame_bytes).text);
    else if (overflow->largest)
        g_string_append_printf(message, ", and is full of frames of at most %s",
                               hd_bytes(record->frame_bytes).text);
    if (is_large && overflow->array) {
        g_string_append_printf(message, ", with the array %s", overflow->array);
        move_to_declaration(paths, overflow, finding);
    }
    hd_finding_say(finding, "%s.", message->str);
    g_autofree char *raising = limit_cure(record, finding);
    /* No limit is enough for a recursion without end. */
    if (!is_large && finding->settings)
        g_array_set_size(finding->settings, 0);
    g_free(finding->cure);
    finding->cure =
        is_large ? g_strdup_printf("Move %s to the heap, or %s.",
                                   overflow->array ? overflow->array : "its large arrays", raising)
                 : g_strdup_printf("Bound the recursion. If it must go so deep, %s.", raising);
}
