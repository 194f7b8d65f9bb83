#include "core/python/exception.h"

#include "core/base/attributes.h"

#include <string.h>

#define BASES_MAX 32
#define ARGUMENTS_MAX 8
#define REFERENCE_TAGS 3

static uint64_t field(hd_python_reader *reader, uint64_t object, uint32_t past_head)
{
    return hd_python_word(reader, object, reader->python->at.object_size + past_head);
}

static bool is_address(uint64_t word)
{
    return word > HD_PEEK_PAGE && word % sizeof word == 0 && word >> 56 == 0;
}

static bool is_traceback(hd_python_reader *reader, uint64_t word)
{
    return is_address(word) && hd_python_type_of(reader, word) == reader->python->traceback_type;
}

bool hd_python_find_uncaught(hd_python_reader *reader, const uint64_t *words, size_t count,
                             hd_python_exception *found)
{
    /* From the outside in, since the hook may handle exceptions of its own. */
    for (size_t i = count; i-- > 2;) {
        if (is_address(words[i - 2]) && is_address(words[i - 1]) &&
            is_traceback(reader, words[i]) &&
            hd_python_type_of(reader, words[i - 1]) == words[i - 2]) {
            *found = (hd_python_exception){words[i - 1], words[i]};
            return true;
        }
    }
    return false;
}

bool hd_python_find_exit(hd_python_reader *reader, uint64_t state, const uint64_t *words,
                         size_t count, hd_python_exception *found)
{
    const hd_python *python = reader->python;
    if (python->at.thread_exception) {
        uint64_t value = hd_python_word(reader, state, python->at.thread_exception);
        *found = (hd_python_exception){value, field(reader, value, HD_PYTHON_EXCEPTION_TRACEBACK)};
        return hd_python_is_a(reader, value, "SystemExit") &&
               is_traceback(reader, found->traceback);
    }
    /* The type, the value and the traceback are three variables, in an order of the compiler's. */
    uint64_t type = hd_python_word(reader, python->exit_variable, 0);
    for (size_t i = 2; type && i + 2 < count; i++) {
        for (size_t near = i - 2; words[i] == type && near <= i + 2; near++) {
            *found = (hd_python_exception){.traceback = words[near]};
            if (is_traceback(reader, words[near]))
                return true;
        }
    }
    return false;
}

bool hd_python_next_in_traceback(hd_python_reader *reader, uint64_t *traceback,
                                 hd_python_code *code)
{
    const hd_python_layout *at = &reader->python->at;
    if (!is_traceback(reader, *traceback))
        return false;
    uint64_t frame = field(reader, *traceback, HD_PYTHON_TRACEBACK_FRAME);
    if (at->minor >= 11)
        frame = field(reader, frame, HD_PYTHON_FRAME_OBJECT_FRAME);
    code->offset = (int32_t)field(reader, *traceback, HD_PYTHON_TRACEBACK_OFFSET);
    *traceback = field(reader, *traceback, 0);
    return hd_python_read_code(
        reader, hd_python_word(reader, frame, at->frame_code) & ~(uint64_t)REFERENCE_TAGS, code);
}

static void append_name(hd_python_reader *reader, uint64_t type, hd_string_builder *text)
{
    char letter[2] = {0};
    for (uint64_t at = field(reader, type, HD_PYTHON_TYPE_NAME);
         at && !text->cut && reader->read(reader, at, letter, 1) && *letter; at++)
        hd_append(text, letter);
}

void hd_python_append_type(hd_python_reader *reader, uint64_t object, hd_string_builder *text)
{
    append_name(reader, hd_python_type_of(reader, object), text);
}

bool hd_python_is_a(hd_python_reader *reader, uint64_t object, const char *name)
{
    uint64_t type = hd_python_type_of(reader, object);
    for (int i = 0; type && i < BASES_MAX; i++, type = field(reader, type, HD_PYTHON_TYPE_BASE)) {
        char own[32];
        hd_string_builder text = hd_string_builder_start(own, sizeof own);
        append_name(reader, type, &text);
        if (strcmp(own, name) == 0)
            return true;
    }
    return false;
}

/* False unless it is an integer of one digit, which has 30 bits. */
static bool append_integer(hd_python_reader *reader, uint64_t object, hd_string_builder *text)
{
    if (!hd_python_is_a(reader, object, "int"))
        return false;
    int64_t digits = (int64_t)field(reader, object, 0);
    /* From 3.12 the word is a count above two flags and a sign. */
    if (reader->python->at.minor >= 12)
        digits = (int64_t)((uint64_t)digits >> 3) * (1 - (digits & 3));
    uint32_t digit = 0;
    if (digits < -1 || digits > 1 ||
        (digits &&
         !reader->read(reader, object + reader->python->at.object_size + 8, &digit, sizeof digit)))
        return false;
    hd_append_format(text, "%s%u", digits < 0 ? "-" : "", digit);
    return true;
}

static bool append_text(hd_python_reader *reader, uint64_t object, const char *lead,
                        hd_string_builder *text)
{
    char own[HD_PYTHON_FILE_BYTES];
    bool is_text = hd_python_read_text(reader, object, own, sizeof own);
    if (is_text)
        hd_append_format(text, "%s%s", lead, own);
    return is_text;
}

void hd_python_append_message(hd_python_reader *reader, uint64_t exception, hd_string_builder *text)
{
    const hd_python_layout *at = &reader->python->at;
    uint64_t arguments = field(reader, exception, HD_PYTHON_EXCEPTION_ARGUMENTS);
    uint64_t count = field(reader, arguments, 0);
    bool has_number = count == 2 && hd_python_is_a(reader, exception, "OSError");
    for (uint32_t i = 0; i < HD_MIN(count, ARGUMENTS_MAX); i++) {
        uint64_t item = hd_python_word(reader, arguments, at->tuple_items + 8 * i);
        hd_append(text, has_number ? (i ? "] " : "[Errno ") : i ? ", " : "");
        if (!append_text(reader, item, "", text) && !append_integer(reader, item, text))
            hd_append(text, "...");
    }
    if (has_number)
        append_text(reader,
                    field(reader, exception, HD_PYTHON_ERROR_FILE - (at->minor < 11 ? 8 : 0)), ": ",
                    text);
}
