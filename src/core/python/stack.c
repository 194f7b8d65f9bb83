#include "core/python/stack.h"

#include "core/base/attributes.h"

#include <string.h>

#define THREADS_MAX 65536
#define OWNED_BY_ENTRY 3 /* or more, from 3.12 */
#define REFERENCE_TAGS 3 /* the low bits of a frame's pointer to its code, from 3.14 */

bool hd_python_next_thread(hd_python_reader *reader, hd_python_threads *threads)
{
    const hd_python *python = reader->python;
    threads->state = hd_python_word(reader, threads->state, python->at.next_thread);
    while (++threads->count < THREADS_MAX && !threads->state) {
        threads->interpreter =
            threads->interpreter
                ? hd_python_word(reader, threads->interpreter, python->at.next_interpreter)
                : hd_python_word(reader, python->runtime.start, python->at.first_interpreter);
        if (!threads->interpreter)
            return false;
        threads->state = hd_python_word(reader, threads->interpreter, python->at.first_thread);
    }
    return threads->count < THREADS_MAX;
}

/* In 3.11 and 3.12 each call of the evaluator has a C frame on its stack, which gives the innermost
 * of its Python frames. They end where those of the next C frame begin. */
static void enter(hd_python_reader *reader, hd_python_cursor *cursor, uint64_t c_frame)
{
    const hd_python_layout *at = &reader->python->at;
    cursor->c_frame = c_frame;
    cursor->frame = hd_python_word(reader, c_frame, at->c_frame_current);
    cursor->outer_c_frame = hd_python_word(reader, c_frame, at->c_frame_caller);
    cursor->outer_frame = hd_python_word(reader, cursor->outer_c_frame, at->c_frame_current);
}

hd_python_cursor hd_python_cursor_at(hd_python_reader *reader, uint64_t state)
{
    const hd_python_layout *at = &reader->python->at;
    hd_python_cursor cursor = {.frame = hd_python_word(reader, state, at->thread_frame)};
    if (hd_python_has_c_frames(at))
        enter(reader, &cursor, cursor.frame);
    return cursor;
}

/* A copy of the start of a frame. */
typedef struct {
    uint8_t bytes[HD_PYTHON_HEAD_BYTES];
} frame_head;

static uint64_t word_in(const frame_head *head, uint32_t offset)
{
    uint64_t word;
    memcpy(&word, head->bytes + offset, sizeof word);
    return word;
}

static int32_t number_in(const frame_head *head, uint32_t offset)
{
    int32_t number;
    memcpy(&number, head->bytes + offset, sizeof number);
    return number;
}

static uint64_t bytecode_of(hd_python_reader *reader, const frame_head *head, uint64_t code)
{
    const hd_python_layout *at = &reader->python->at;
    uint32_t copy = at->frame_copy ? (uint32_t)number_in(head, at->frame_copy) : 0;
    /* The array of copies starts with its size. */
    return copy ? hd_python_word(reader, hd_python_word(reader, code, at->code_copies),
                                 8 * (copy + 1))
                : code + at->code_bytecode;
}

static bool read_place(hd_python_reader *reader, const frame_head *head, hd_python_code *code)
{
    const hd_python_layout *at = &reader->python->at;
    uint64_t address = word_in(head, at->frame_code) & ~(uint64_t)REFERENCE_TAGS;
    if (!address || (address != code->address && !hd_python_read_code(reader, address, code)))
        return false;
    if (!at->code_bytecode) {
        int32_t index = number_in(head, at->frame_instruction);
        code->offset = (int32_t)((uint32_t)index * (at->minor == 9 ? 1 : 2));
        return index >= -1;
    }
    int64_t offset =
        (int64_t)(word_in(head, at->frame_instruction) - bytecode_of(reader, head, address));
    code->offset = (int32_t)offset;
    return offset >= -2 && offset <= (int64_t)code->size;
}

/* From 3.13 a frame without source checks what __init__ returns. Its name is its file too. */
static bool is_shim(const hd_python_layout *at, const hd_python_code *code)
{
    return at->minor >= 13 && code->file == code->name;
}

hd_python_step hd_python_next(hd_python_reader *reader, hd_python_cursor *cursor)
{
    const hd_python_layout *at = &reader->python->at;
    while (cursor->steps++ < 2 * HD_PYTHON_DEPTH_MAX) {
        uint64_t frame = cursor->frame;
        if (frame == cursor->outer_frame) {
            if (!cursor->outer_c_frame)
                return HD_PYTHON_END;
            cursor->anchor = cursor->c_frame;
            enter(reader, cursor, cursor->outer_c_frame);
            return HD_PYTHON_ENTRY;
        }
        frame_head head;
        size_t size = HD_MAX(at->frame_instruction + 8, at->frame_owner + 1);
        if (!frame || frame % sizeof frame || !reader->read(reader, frame, &head, size))
            return HD_PYTHON_TORN;
        cursor->frame = word_in(&head, at->frame_caller);
        if (at->minor >= 12 && head.bytes[at->frame_owner] >= OWNED_BY_ENTRY) {
            cursor->anchor = frame;
            if (!hd_python_has_c_frames(at))
                return HD_PYTHON_ENTRY;
            if (cursor->frame != cursor->outer_frame)
                return HD_PYTHON_TORN;
        } else if (!read_place(reader, &head, &cursor->code)) {
            return HD_PYTHON_TORN;
        } else if (!is_shim(at, &cursor->code)) {
            return HD_PYTHON_FRAME;
        }
    }
    return HD_PYTHON_TORN;
}

hd_python_step hd_python_first_step(hd_python_reader *reader, uint64_t state)
{
    hd_python_cursor cursor = hd_python_cursor_at(reader, state);
    hd_python_step step;
    while ((step = hd_python_next(reader, &cursor)) == HD_PYTHON_ENTRY)
        continue;
    return step;
}

bool hd_python_read_stack(hd_python_reader *reader, uint64_t state, hd_python_frame *frames,
                          uint32_t capacity, uint32_t *count)
{
    hd_python_cursor cursor = hd_python_cursor_at(reader, state);
    uint64_t first_c_frame = cursor.c_frame;
    uint32_t end = *count, anchored = end;
    for (hd_python_step step; (step = hd_python_next(reader, &cursor)) != HD_PYTHON_END;) {
        if (step == HD_PYTHON_FRAME) {
            if (end < capacity)
                frames[end] = (hd_python_frame){.code = cursor.code};
            end++;
        } else if (step == HD_PYTHON_ENTRY) {
            for (; anchored < HD_MIN(end, capacity); anchored++)
                frames[anchored].anchor = cursor.anchor;
        } else if (first_c_frame && cursor.c_frame == first_c_frame &&
                   cursor.outer_c_frame > first_c_frame && end - *count < HD_PYTHON_DEPTH_MAX) {
            /* The evaluator publishes its C frame before it fills that in. The call has then not
             * begun, and its caller is the innermost frame. */
            end = *count;
            cursor.code.address = 0;
            enter(reader, &cursor, cursor.outer_c_frame);
        } else {
            return false;
        }
    }
    *count = end;
    return end <= HD_PYTHON_DEPTH_MAX;
}

static uint64_t frame_size(const hd_walk *walk, uint64_t sp, uint32_t index)
{
    return walk->frames[index].cfa - (index + 1 < walk->depth ? walk->frames[index + 1].cfa : sp);
}

static bool in_evaluator(const hd_python *python, const hd_walk *walk, uint32_t index)
{
    return hd_address_range_holds(python->evaluator, walk->frames[index].address, 1);
}

static bool place_by_anchors(const hd_python *python, const hd_walk *walk, uint64_t sp,
                             hd_python_frame *frames, uint32_t count)
{
    uint32_t left = walk->depth;
    for (hd_python_frame *frame = frames; frame < frames + count; frame++) {
        while (left > 0 &&
               !(hd_python_owns(python, walk->frames[left - 1].address) &&
                 walk->frames[left - 1].cfa - frame->anchor - 1 < frame_size(walk, sp, left - 1)))
            left--;
        if (!frame->anchor || (left == 0 && walk->rooted))
            return false;
        frame->anchor = left ? walk->frames[left - 1].cfa : HD_PYTHON_OUTSIDE;
    }
    /* An evaluator further out shows that the chain of frames broke off. */
    for (uint32_t i = 0; count > 0 && i + 1 < left; i++) {
        if (in_evaluator(python, walk, i))
            return false;
    }
    return true;
}

/* The compiler moves the evaluator's rare paths out of its symbol. Their frames still have its
 * size, which is `size` unless that is 0. */
static bool is_evaluator(const hd_python *python, const hd_walk *walk, uint64_t sp, uint32_t index,
                         uint64_t size)
{
    return in_evaluator(python, walk, index) ||
           (size && frame_size(walk, sp, index) == size &&
            hd_python_owns(python, walk->frames[index].address));
}

/* Before 3.11 nothing ties a frame to the C stack, but each has its own call of the evaluator. */
static bool place_by_counting(const hd_python *python, const hd_walk *walk, uint64_t sp,
                              hd_python_frame *frames, uint32_t count)
{
    uint32_t certain = 0, placed = 0;
    uint64_t size = 0, cfa = walk->rooted ? 0 : HD_PYTHON_OUTSIDE;
    for (uint32_t i = walk->depth; i-- > 0;) {
        if (in_evaluator(python, walk, i)) {
            certain++;
            size = frame_size(walk, sp, i);
        }
        if (walk->rooted && hd_python_owns(python, walk->frames[i].address))
            cfa = walk->frames[i].cfa;
    }
    /* The innermost call may be about to get its frame, or have given it up. */
    if (certain > count + 1 || (count > 0 && !cfa))
        return false;
    for (uint32_t i = 0; i < walk->depth && placed < count; i++) {
        uint32_t index = walk->rooted ? i : walk->depth - 1 - i;
        if (!is_evaluator(python, walk, sp, index, certain < count ? size : 0))
            continue;
        cfa = walk->rooted ? walk->frames[index].cfa : cfa;
        frames[walk->rooted ? count - 1 - placed : placed].anchor = walk->frames[index].cfa;
        placed++;
    }
    for (; placed < count; placed++)
        frames[walk->rooted ? count - 1 - placed : placed].anchor = cfa;
    return true;
}

bool hd_python_place(const hd_python *python, const hd_walk *walk, uint64_t sp,
                     hd_python_frame *frames, uint32_t count)
{
    return python->at.minor < 11 ? place_by_counting(python, walk, sp, frames, count)
                                 : place_by_anchors(python, walk, sp, frames, count);
}
