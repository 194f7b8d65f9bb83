#include "core/python/layout.h"

#include "core/base/attributes.h"

#include <string.h>

#define RELEASE_CANDIDATE 0xc
#define PUBLISHED_WORDS 96
#define FIRST_PUBLISHED 13

#define COMMON                                                                                   \
    .next_thread = 8, .object_size = 16, .object_type = 8, .tuple_items = 24, .text_length = 16, \
    .text_state = 32
#define WITH_FRAME_OBJECTS                                                                    \
    COMMON, .first_interpreter = 32, .first_thread = 8, .thread_id = 176, .thread_frame = 24, \
            .frame_caller = 24, .frame_code = 32, .code_file = 104, .code_name = 112,         \
            .code_first_line = 40, .code_lines = 120, .text_ascii = 48
#define WITH_C_FRAMES                                                             \
    COMMON, .first_interpreter = 40, .thread_frame = 56, .frame_instruction = 56, \
            .code_file = 112, .code_name = 128, .code_lines = 136

static const hd_python_layout unpublished[] = {
    {.minor = 9, WITH_FRAME_OBJECTS, .frame_instruction = 104},
    {.minor = 10, WITH_FRAME_OBJECTS, .frame_instruction = 96},
    {.minor = 11,
     WITH_C_FRAMES,
     .first_thread = 16,
     .thread_id = 152,
     .c_frame_current = 8,
     .c_frame_caller = 16,
     .frame_caller = 48,
     .frame_code = 32,
     .frame_owner = 69,
     .code_first_line = 72,
     .code_bytecode = 184,
     .text_ascii = 48},
    {.minor = 12,
     WITH_C_FRAMES,
     .first_thread = 72,
     .thread_id = 136,
     .thread_exception = 96,
     .c_frame_caller = 8,
     .frame_caller = 8,
     .frame_owner = 70,
     .code_first_line = 68,
     .code_bytecode = 192,
     .text_ascii = 40},
};

/* From 3.13 the runtime starts with _Py_DebugOffsets. These are the words at which its parts start,
 * each with the size of its structure. */
static const struct {
    uint8_t thread, thread_id, frame, code, object, tuple, text;
    uint8_t exception; /* 0 where it is not published */
} published[] = {{19, 24, 28, 34, 44, 50, 67, 0},
                 {22, 27, 31, 39, 50, 56, 77, 0},
                 {22, 30, 39, 47, 58, 68, 89, 36}};
_Static_assert(FIRST_PUBLISHED + HD_COUNT(published) - 1 == HD_PYTHON_NEWEST, "a row for each");

/* Past the innermost frame come two functions and two objects for tracing. */
#define EXCEPTION_PAST_FRAME 40

static bool read_published(hd_python_reader *reader, uint64_t runtime, uint32_t minor,
                           hd_python_layout *at)
{
    uint64_t words[PUBLISHED_WORDS];
    if (!reader->read(reader, runtime, words, sizeof words) || memcmp(words, "xdebugpy", 8) != 0)
        return false;
    const __typeof__(*published) *parts = &published[minor - FIRST_PUBLISHED];
    const uint64_t *thread = words + parts->thread, *frame = words + parts->frame;
    const uint64_t *code = words + parts->code, *text = words + parts->text;
    bool has_copies = words[2] && minor > FIRST_PUBLISHED;
    *at = (hd_python_layout){.minor = minor,
                             .is_free_threaded = words[2] != 0,
                             .first_interpreter = (uint32_t)words[5],
                             .next_interpreter = (uint32_t)words[8],
                             .first_thread = (uint32_t)words[9],
                             .next_thread = (uint32_t)thread[2],
                             .thread_id = (uint32_t)words[parts->thread_id],
                             .thread_frame = (uint32_t)thread[4],
                             .thread_exception =
                                 (uint32_t)(parts->exception ? words[parts->exception]
                                                             : thread[4] + EXCEPTION_PAST_FRAME),
                             .frame_caller = (uint32_t)frame[1],
                             .frame_code = (uint32_t)frame[2],
                             .frame_instruction = (uint32_t)frame[3],
                             .frame_owner = (uint32_t)frame[5],
                             .frame_copy = has_copies ? (uint32_t)frame[7] : 0,
                             .code_file = (uint32_t)code[1],
                             .code_name = (uint32_t)code[3],
                             .code_lines = (uint32_t)code[4],
                             .code_first_line = (uint32_t)code[5],
                             .code_bytecode = (uint32_t)code[9],
                             .code_copies = has_copies ? (uint32_t)code[10] : 0,
                             .object_size = (uint32_t)words[parts->object],
                             .object_type = (uint32_t)words[parts->object + 1],
                             .tuple_items = (uint32_t)words[parts->tuple + 1],
                             .text_state = (uint32_t)text[1],
                             .text_length = (uint32_t)text[2],
                             .text_ascii = (uint32_t)text[3]};
    return true;
}

/* Readers copy the start of an object, and take its fields from the copy. */
static bool is_plausible(const hd_python_layout *at)
{
    return at->object_type + 8 == at->object_size && at->object_size < at->code_first_line &&
           at->code_first_line < at->code_file && at->code_file < at->code_name &&
           at->code_name < at->code_lines && at->code_lines < HD_PYTHON_HEAD_BYTES - 8 &&
           at->frame_caller < at->frame_instruction && at->frame_code < at->frame_instruction &&
           HD_MAX(at->frame_instruction, HD_MAX(at->frame_owner, at->frame_copy)) <
               HD_PYTHON_HEAD_BYTES - 8 &&
           at->text_length < at->text_state && at->text_state + 8 <= at->text_ascii &&
           at->text_ascii <= HD_PYTHON_HEAD_BYTES;
}

/* 0 unless it is a release of Python 3. Before 3.11 only the exported names tell. */
static uint32_t minor_version(hd_python_reader *reader, hd_python_lookup *lookup, void *context)
{
    uint64_t version = hd_python_word(reader, lookup("Py_Version", context).start, 0);
    if (version)
        return version >> 24 == 3 && (version >> 4 & 0xf) >= RELEASE_CANDIDATE
                   ? version >> 16 & 0xff
                   : 0;
    return lookup("Py_NewRef", context).start         ? 10
           : lookup("PyFrame_GetBack", context).start ? 9
                                                      : 0;
}

hd_python_support hd_python_describe(hd_python_reader *reader, hd_python_lookup *lookup,
                                     void *context, hd_python *python)
{
    uint32_t minor = minor_version(reader, lookup, context);
    if (minor < HD_PYTHON_OLDEST || minor > HD_PYTHON_NEWEST)
        return HD_PYTHON_UNKNOWN_VERSION;
    if (lookup("_Py_NegativeRefcount", context).start ||
        lookup("PyModule_Create2TraceRefs", context).start)
        return HD_PYTHON_DEBUG_BUILD;
    python->runtime = lookup("_PyRuntime", context);
    python->evaluator = lookup("_PyEval_EvalFrameDefault", context);
    python->code_type = lookup("PyCode_Type", context).start;
    python->text_type = lookup("PyUnicode_Type", context).start;
    python->traceback_type = lookup("PyTraceBack_Type", context).start;
    python->exit_variable = lookup("PyExc_SystemExit", context).start;
    if (minor < FIRST_PUBLISHED)
        python->at = unpublished[minor - HD_PYTHON_OLDEST];
    else if (!read_published(reader, python->runtime.start, minor, &python->at))
        return HD_PYTHON_UNKNOWN_VERSION;
    bool has_all = python->runtime.start && python->evaluator.start && python->code_type &&
                   python->text_type && python->traceback_type;
    return has_all && is_plausible(&python->at) ? HD_PYTHON_READABLE : HD_PYTHON_UNKNOWN_VERSION;
}
