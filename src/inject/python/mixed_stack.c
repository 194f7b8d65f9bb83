/* Signal-safe. */
#include "inject/python/mixed_stack.h"

#include "core/unwind/rule.h"
#include "inject/fault/snapshot.h"
#include "inject/python/interpreter.h"
#include "inject/python/naming.h"

#include <string.h>

#define FIRST_CAPACITY 64
/* For markers. */
#define EXTRA_FRAMES 2

typedef struct {
    hd_sample *sample;
    hd_python_reader *reader;
    bool is_call;
    const hd_python_frame *frames; /* innermost first */
    uint32_t left;                 /* of those, still to be added */
    hd_stack_frame *mixed;
    uint32_t depth;
    /* Where the frames begin that an import hides, unless they lead to the user's code; else 0. */
    uint32_t hidden_from;
} mixer;

static bool has_interpreter(const hd_python *python, const hd_walk *walk)
{
    for (uint32_t i = 0; i < walk->depth; i++) {
        if (hd_python_owns(python, walk->frames[i].address))
            return true;
    }
    return false;
}

static hd_python_access access_for(const hd_python *python, const hd_sample *sample)
{
    if (sample->thread != hd_thread_self)
        return HD_PYTHON_CHANGING;
    const hd_walk *walk = &sample->walk;
    if (!walk->complete || !hd_frame_is_own(walk->frames[walk->depth - 1].frame))
        return HD_PYTHON_INTERRUPTED;
    /* A signal's frame has no plain rule, and the interpreter has handlers that make calls. */
    for (uint32_t i = walk->depth;
         i-- > 0 && !hd_address_range_holds(python->evaluator, walk->frames[i].address, 1);) {
        hd_rule_kind kind = hd_rule_kind_of(walk->frames[i].rule);
        if (kind == HD_RULE_FULL || kind == HD_RULE_SIGNAL)
            return HD_PYTHON_INTERRUPTED;
    }
    return HD_PYTHON_CALLING;
}

/* Leaves the thread's frames in the mixer, with room for the result. False if they are torn. */
static bool read_frames(mixer *mix)
{
    hd_sample *sample = mix->sample;
    uint64_t states[HD_PYTHON_STATES_MAX];
    uint32_t state_count = hd_python_states_of(mix->reader, sample->thread, states);
    for (uint32_t capacity = FIRST_CAPACITY, count;; capacity = 2 * count) {
        /* An import's marker may take the place of one frame, and follow another. */
        size_t mixed_count = sample->depth + capacity + EXTRA_FRAMES;
        hd_python_frame *frames = hd_sample_scratch(
            sample, capacity * sizeof *frames + mixed_count * sizeof(hd_stack_frame));
        mix->mixed = frames ? (hd_stack_frame *)(frames + capacity) : NULL;
        count = 0;
        for (uint32_t i = 0; i < state_count; i++) {
            if (!frames || !hd_python_read_stack(mix->reader, states[i], frames, capacity, &count))
                return false;
        }
        if (count > capacity)
            continue;
        uint64_t sp =
            sample->unwalked.frame ? sample->unwalked.cfa : hd_registers_sp(sample->registers);
        if (!hd_python_place(mix->reader->python, &sample->walk, sp, frames, count))
            return false;
        mix->frames = frames;
        mix->left = count;
        return true;
    }
}

static void add(mixer *mix, hd_frame frame, uintptr_t cfa)
{
    mix->mixed[mix->depth++] = (hd_stack_frame){.cfa = cfa, .frame = frame};
}

/* An import is one frame, with only the user's own code below it. False if the frame is hidden. */
static bool passes_import(mixer *mix, const hd_python_frame *frame)
{
    if (hd_snapshot_is_being_taken())
        return true;
    hd_python_owner owner = hd_python_owner_of(mix->reader, &frame->code, mix->is_call);
    if (!mix->hidden_from && owner == HD_PYTHON_OF_IMPORT) {
        add(mix, hd_marker_frame(HD_MARKER_IMPORT), frame->anchor);
        mix->hidden_from = mix->depth;
    }
    if (!mix->hidden_from)
        return true;
    mix->depth = mix->hidden_from;
    mix->hidden_from = owner == HD_PYTHON_OF_USER ? 0 : mix->hidden_from;
    return owner == HD_PYTHON_OF_USER;
}

/* Adds the Python frames that run at `cfa` or further out. False if one cannot be named. */
static bool add_python(mixer *mix, uintptr_t cfa)
{
    hd_frame named = 0;
    for (; mix->left > 0 && mix->frames[mix->left - 1].anchor >= cfa; mix->left--) {
        const hd_python_frame *frame = &mix->frames[mix->left - 1];
        /* A recursion repeats one place. */
        if (!named || frame->code.address != frame[1].code.address ||
            frame->code.offset != frame[1].code.offset) {
            named = 0;
            if (!passes_import(mix, frame))
                continue;
            named = hd_python_frame_of(mix->reader, &frame->code, mix->is_call);
        }
        if (!named)
            return false;
        add(mix, named, frame->anchor);
    }
    return true;
}

static void add_native(mixer *mix, const hd_stack_frame *frame)
{
    /* The call is shown right below its Python line, as it is in C. */
    while (hd_kind_of_frame(frame->frame) == HD_FRAME_MPI && mix->depth > 0 &&
           hd_frame_is_of(mix->mixed[mix->depth - 1].frame, HD_CLASS_MPI4PY))
        mix->depth--;
    mix->mixed[mix->depth++] = *frame;
}

/* What libraries do as they load is part of the import, unless it tells of a wait. */
static void hide_loading(mixer *mix)
{
    if (!mix->hidden_from || mix->sample->cause == HD_SAMPLE_CALL)
        return;
    for (uint32_t i = mix->hidden_from; i < mix->depth; i++) {
        if (hd_kind_of_frame(mix->mixed[i].frame) != HD_FRAME_NATIVE ||
            hd_frame_is_of(mix->mixed[i].frame, HD_CLASS_THREADING))
            return;
    }
    mix->depth = mix->hidden_from;
}

static bool mix_frames(mixer *mix)
{
    const hd_sample *sample = mix->sample;
    bool has_python = mix->left > 0, has_marker = false;
    if (!add_python(mix, HD_PYTHON_OUTSIDE))
        return false;
    if (mix->depth > 0)
        add(mix, hd_marker_frame(HD_MARKER_INCOMPLETE), HD_PYTHON_OUTSIDE);
    for (const hd_stack_frame *frame = sample->frames; frame < sample->frames + sample->depth;
         frame++) {
        uint32_t left = mix->left;
        if (!add_python(mix, frame->cfa))
            return false;
        /* A program that has the interpreter linked in loses only the evaluator's frames. */
        bool is_evaluator = mix->left < left && mix->frames[mix->left].anchor == frame->cfa &&
                            hd_python_owns(mix->reader->python, frame->address);
        if (!is_evaluator && !hd_frame_is_of(frame->frame, HD_CLASS_INTERPRETER)) {
            add_native(mix, frame);
        } else if (!has_python && !has_marker && hd_python_owns_code(frame->address) &&
                   (frame > sample->frames || !sample->walk.rooted)) {
            add(mix, hd_marker_frame(HD_MARKER_INTERPRETER), frame->cfa);
            has_marker = true;
        }
    }
    if (!add_python(mix, 0))
        return false;
    hide_loading(mix);
    return true;
}

static void note_wait(mixer *mix)
{
    if (mix->sample->cause == HD_SAMPLE_BLOCKED)
        mix->sample->thread->sleeps_in_collective =
            mix->left > 0 && hd_python_owner_of(mix->reader, &mix->frames[0].code, false) ==
                                 HD_PYTHON_OF_TORCH_COLLECTIVES;
}

static void replace_frames(mixer *mix)
{
    hd_sample *sample = mix->sample;
    if (!hd_sample_reserve(sample, mix->depth))
        return;
    memcpy(hd_sample_splice(sample, 0, sample->depth, mix->depth), mix->mixed,
           mix->depth * sizeof *mix->mixed);
    if (mix->depth > 0 && mix->mixed[0].cfa == HD_PYTHON_OUTSIDE)
        sample->root = HD_NODE_ROOT;
}

void hd_python_shape(hd_sample *sample)
{
    const hd_python *python = hd_python_find();
    const hd_walk *walk = &sample->walk;
    /* A walk that was cut short on purpose is used only inside its task. */
    bool may_lack_frames = !walk->rooted && !sample->origin;
    if (!python || walk->depth == 0 || (!may_lack_frames && !has_interpreter(python, walk)))
        return;
    hd_python_look look;
    hd_python_access access = access_for(python, sample);
    mixer mix = {.sample = sample,
                 .reader = hd_python_look_begin(&look, sample->thread, access),
                 .is_call = access == HD_PYTHON_CALLING && sample->cause == HD_SAMPLE_CALL};
    bool is_whole = read_frames(&mix);
    note_wait(&mix);
    if (mix.mixed && !(is_whole && mix_frames(&mix))) {
        sample->is_torn = true;
        mix.left = mix.depth = mix.hidden_from = 0;
        mix_frames(&mix);
    }
    if (mix.mixed)
        replace_frames(&mix);
    hd_python_look_end(&look);
}
