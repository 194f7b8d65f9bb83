#include "host/debug/gdb/mi.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

static json_t *read_value(const char **next, int depth);

static bool skip(const char **next, char wanted)
{
    bool found = **next == wanted;
    *next += found;
    return found;
}

static char read_escape(const char **next)
{
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    int code = 0, digits = 0;
    for (; digits < 3 && **next >= '0' && **next <= '7'; digits++)
        code = code * 8 + *(*next)++ - '0';
    if (digits > 0)
        return (char)code;
    const char *letter = strchr(letters, *(*next)++);
    return letter ? meanings[letter - letters] : (*next)[-1];
}

static char *read_string(const char **next)
{
    if (!skip(next, '"'))
        return NULL;
    GString *text = g_string_new(NULL);
    while (**next && **next != '"') {
        char character = *(*next)++;
        if (character == '\\' && **next)
            character = read_escape(next);
        if (character)
            g_string_append_c(text, character);
    }
    return g_string_free(text, !skip(next, '"'));
}

static char *read_name(const char **next)
{
    size_t length = strspn(*next, NAME_CHARACTERS);
    *next += length;
    return length ? g_strndup(*next - length, length) : NULL;
}

/* gdb leaves out some names that its grammar asks for, as in script={"silent","cont"}. */
static bool read_item(const char **next, json_t *container, int depth)
{
    g_autofree char *name = read_name(next);
    json_t *value = !name || skip(next, '=') ? read_value(next, depth) : NULL;
    if (!value)
        return false;
    if (json_is_array(container))
        return json_array_append_new(container, value) == 0;
    return json_object_set_new(container, name ? name : "", value) == 0;
}

static json_t *read_value(const char **next, int depth)
{
    if (**next == '"') {
        g_autofree char *text = read_string(next);
        return text ? json_string_nocheck(text) : NULL;
    }
    bool is_tuple = skip(next, '{');
    if (depth == HD_MI_MAX_DEPTH || (!is_tuple && !skip(next, '[')))
        return NULL;
    g_autoptr(json_t) container = is_tuple ? json_object() : json_array();
    char end = is_tuple ? '}' : ']';
    for (bool first = true; !skip(next, end); first = false) {
        if ((!first && !skip(next, ',')) || !read_item(next, container, depth + 1))
            return NULL;
    }
    return g_steal_pointer(&container);
}

static bool read_record(const char *next, hd_mi_record *record)
{
    for (; g_ascii_isdigit(*next); next++)
        record->token = record->token * 10 + (uint64_t)(*next - '0');
    if (!*next || !strchr("^*+=~@&", *next))
        return false;
    record->kind = (hd_mi_kind)*next++;
    if (strchr("~@&", (int)record->kind))
        return (record->text = read_string(&next)) && !*next && !record->token;
    record->text = read_name(&next);
    record->fields = json_object();
    while (skip(&next, ',')) {
        if (!read_item(&next, record->fields, 0))
            return false;
    }
    return record->text && !*next;
}

/* A newer gdb prints the prompts for the lines of a block bare, right before its next record. */
static const char *after_block_prompts(const char *line)
{
    size_t length = strspn(line, " >");
    return length > 0 && line[length - 1] == '>' ? line + length : line;
}

hd_mi_record hd_mi_parse(const char *line)
{
    hd_mi_record record = {0};
    if (read_record(after_block_prompts(line), &record))
        return record;
    hd_mi_record_clear(&record);
    bool is_prompt = strcmp(line, "(gdb) ") == 0 || strcmp(line, "(gdb)") == 0;
    return (hd_mi_record){.kind = is_prompt ? HD_MI_PROMPT : HD_MI_OTHER, .text = g_strdup(line)};
}

void hd_mi_record_clear(hd_mi_record *record)
{
    g_free(record->text);
    json_decref(record->fields);
    *record = (hd_mi_record){0};
}

const char *hd_mi_text(const json_t *tuple, const char *name)
{
    return json_string_value(json_object_get(tuple, name));
}

uint64_t hd_mi_number(const json_t *tuple, const char *name)
{
    const char *text = hd_mi_text(tuple, name);
    return text ? g_ascii_strtoull(text, NULL, 0) : 0;
}

char *hd_mi_quote(const char *text)
{
    g_autofree char *escaped = g_strescape(text, NULL);
    return g_strconcat("\"", escaped, "\"", NULL);
}
