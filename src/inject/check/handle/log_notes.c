#include "inject/check/handle/log_notes.h"

#include "inject/check/handle/handles.h"
#include "inject/mpi/state/decode.h"
#include "inject/runtime/thread.h"

#include <inttypes.h>
#include <stdio.h>

#define NOTES_SHOWN 8

typedef struct {
    hd_note_verb verb;
    uint64_t count;
    struct {
        heddle_mpi_type type;
        uint64_t number;
    } handles[NOTES_SHOWN];
} notes;

static hd_storage_key notes_key = {.size = sizeof(notes)};

static notes *own_notes(void)
{
    return hd_thread_self ? hd_thread_storage_if_any(hd_thread_self, &notes_key) : NULL;
}

void hd_log_note(hd_note_verb verb, heddle_mpi_type type, uint64_t number)
{
    notes *own = own_notes();
    if (!own)
        return;
    if (own->verb != verb)
        *own = (notes){.verb = verb};
    if (own->count < NOTES_SHOWN) {
        own->handles[own->count].type = type;
        own->handles[own->count].number = number;
    }
    own->count++;
}

static void add_name(hd_mpi_text *text, heddle_mpi_type type, uint64_t number)
{
    char name[48];
    snprintf(name, sizeof name, "%s#%" PRIu64, hd_handle_noun(type), number);
    hd_mpi_text_add(text, name);
}

static bool name_handle(hd_mpi_text *text, heddle_mpi_type type, heddle_mpi_handle value,
                        bool is_result)
{
    if (!hd_handle_noun(type))
        return false;
    hd_mpi_acquire(&hd_handles_lock);
    const hd_handle_value *known = hd_handle_value_find(type, value);
    uint32_t handle_count = known ? known->handle_count : 0;
    uint64_t number = handle_count ? known->newest->number : known ? known->last.number : 0;
    hd_mpi_release(&hd_handles_lock);
    if (!number)
        return false;
    add_name(text, type, number);
    hd_mpi_text_add(text, !handle_count                    ? " (ended)"
                          : handle_count > 1 && !is_result ? " (or a twin)"
                                                           : "");
    return true;
}

/* The first call makes the notes, so that none are kept without a log. */
static void begin_entry(void)
{
    notes *own = hd_thread_self ? hd_thread_storage(hd_thread_self, &notes_key) : NULL;
    if (own)
        own->count = 0;
}

static void end_entry(hd_mpi_text *text)
{
    notes *own = own_notes();
    if (!own || !own->count)
        return;
    hd_mpi_text_add(text, own->verb == HD_NOTE_ENDS ? "; ends " : "; leaks ");
    for (uint64_t i = 0; i < HD_MIN(own->count, NOTES_SHOWN); i++) {
        hd_mpi_text_add(text, i ? ", " : "");
        add_name(text, own->handles[i].type, own->handles[i].number);
    }
    hd_mpi_text_add(text, own->count > NOTES_SHOWN ? ", ..." : "");
    own->count = 0;
}

void hd_log_notes_start(void)
{
    static const hd_mpi_annotator annotator = {begin_entry, name_handle, end_entry};
    hd_mpi_decode_annotator = &annotator;
}
