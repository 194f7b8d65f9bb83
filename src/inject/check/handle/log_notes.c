#include "inject/check/handle/log_notes.h"

#include "inject/runtime/thread.h"

#include <inttypes.h>

#define NOTES_SHOWN 8

typedef struct {
    hd_note_verb verb;
    uint64_t count;
    struct {
        const char *noun;
        uint64_t number;
    } handles[NOTES_SHOWN];
} notes;

static hd_storage_key notes_key = {.size = sizeof(notes)};

static notes *own_notes(void)
{
    return hd_thread_self ? hd_thread_storage_if_any(hd_thread_self, &notes_key) : NULL;
}

void hd_log_note(hd_note_verb verb, const char *noun, uint64_t number)
{
    notes *own = own_notes();
    if (!own)
        return;
    if (own->verb != verb)
        *own = (notes){.verb = verb};
    if (own->count < NOTES_SHOWN) {
        own->handles[own->count].noun = noun;
        own->handles[own->count].number = number;
    }
    own->count++;
}

void hd_log_add_name(hd_string_builder *text, const char *noun, uint64_t number)
{
    hd_append_format(text, "%s#%" PRIu64, noun, number);
}

/* The first call makes the notes, so that none are kept without a log. */
static void begin_entry(void)
{
    notes *own = hd_thread_self ? hd_thread_storage(hd_thread_self, &notes_key) : NULL;
    if (own)
        own->count = 0;
}

static void end_entry(hd_string_builder *text)
{
    notes *own = own_notes();
    if (!own || !own->count)
        return;
    hd_append(text, own->verb == HD_NOTE_ENDS ? "; ends " : "; leaks ");
    for (uint64_t i = 0; i < HD_MIN(own->count, NOTES_SHOWN); i++) {
        hd_append(text, i ? ", " : "");
        hd_log_add_name(text, own->handles[i].noun, own->handles[i].number);
    }
    hd_append(text, own->count > NOTES_SHOWN ? ", ..." : "");
    own->count = 0;
}

void hd_log_notes_start(hd_handle_namer *name_handle)
{
    static hd_mpi_annotator annotator;
    annotator = (hd_mpi_annotator){begin_entry, name_handle, end_entry};
    hd_mpi_decode_annotator = &annotator;
}
