#include "host/debug/values/value_text.h"

#include <string.h>

#define EXCERPT_BYTES 40
#define EXCERPT_CHARACTERS 12
#define MOST_NESTING 64

/* An apostrophe inside a word, as in an error's "can't", opens nothing; that of L'a' does. */
static bool opens_literal(const char *text, const char *at)
{
    return *at == '"' ||
           (*at == '\'' && !(at - text >= 2 && g_ascii_isalpha(at[-1]) && g_ascii_isalpha(at[-2])));
}

/* Steps over a character, or over all of a quoted literal. */
static const char *step(const char *text, const char *at)
{
    if (!opens_literal(text, at))
        return at + 1;
    char quote = *at++;
    while (*at && *at != '\n' && *at != quote)
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static int nesting_change(char character)
{
    return (character == '{' || character == '(') - (character == '}' || character == ')');
}

const char *hd_value_end(const char *text)
{
    const char *at = text;
    for (int depth = 0; *at; at = step(text, at)) {
        depth += nesting_change(*at);
        if (*at == '\n' && (depth <= 0 || !at[1] || !strchr(" })", at[1])))
            break;
    }
    return at;
}

/* The parenthesis of a Fortran array, as opposed to that of a function's parameters. */
static bool opens_array(const char *text, const char *at)
{
    const char *before = at;
    while (before > text && g_ascii_isspace(before[-1]))
        before--;
    return before == text || strchr("=(,>", before[-1]) || (before[-1] == ')' && before < at);
}

guint hd_value_count_cuts(const char *text, const char *end)
{
    guint cuts = 0, depth = 0;
    bool is_array[MOST_NESTING] = {true};
    for (const char *at = text; at < end; at = step(text, at)) {
        if (*at == '(')
            is_array[++depth % MOST_NESTING] = opens_array(text, at);
        else if (*at == ')' && depth > 0)
            depth--;
        if (at == text || strncmp(at, "...", 3) != 0 || at[-1] == '=')
            continue;
        cuts += strchr("\"'>", at[-1]) || at[3] != ')' ||
                (strchr(" (", at[-1]) && is_array[depth % MOST_NESTING]);
        at += 2;
    }
    return cuts;
}

/* A walk over the scalars and strings of a value. */
typedef struct {
    const char *text, *at;
    GPtrArray *labels; /* of the aggregates around the leaf, and last its own */
    const char *leaf;
    size_t length;
} walk;

/* Where the " = " is that ends a label such as `name`, `[3]` or `(3)`, or NULL. */
static const char *label_end(const char *at)
{
    at += strspn(at, " ");
    if (*at == '[' || *at == '<') {
        const char *text = at, *close = *at == '[' ? "] = " : "> = ";
        while (*at && strncmp(at, close, 4) != 0 && !strchr("{}=", *at) &&
               (*text == '[' || strncmp(at, ">, ", 3) != 0))
            at = step(text, at);
        return strncmp(at, close, 4) == 0 ? at + 1 : NULL;
    }
    if (*at == '(') {
        at += 1 + strspn(at + 1, "-" G_CSET_DIGITS);
        return strncmp(at, ") = ", 4) == 0 ? at + 1 : NULL;
    }
    at += strcspn(at, "=,{}()\"'<");
    return *at == '=' && at[-1] == ' ' && at[1] == ' ' ? at - 1 : NULL;
}

static bool opens_aggregate(const char *at)
{
    return (*at == '{' || *at == '(') && label_end(at + 1);
}

static void take_label(walk *self, const char *end)
{
    void **own = &self->labels->pdata[self->labels->len - 1];
    self->at += g_str_has_prefix(self->at, "static ") ? strlen("static ") : 0;
    /* A pretty-printer's words, as in "capacity 3 = {", name nothing. */
    if (end > self->at &&
        (strchr("[<", *self->at) || !memchr(self->at, ' ', (size_t)(end - self->at)))) {
        g_free(*own);
        *own = g_strndup(self->at, (gsize)(end - self->at));
    }
    self->at = end + strlen(" = ");
}

static void take_leaf(walk *self)
{
    self->leaf = self->at;
    for (int depth = 0; *self->at; self->at = step(self->text, self->at)) {
        if (depth == 0 && self->at > self->leaf &&
            (strchr(",})", *self->at) || opens_aggregate(self->at)))
            break;
        depth += nesting_change(*self->at);
    }
    self->length = (size_t)(self->at - self->leaf);
    while (self->length > 0 && self->leaf[self->length - 1] == ' ')
        self->length--;
}

static bool next_leaf(walk *self)
{
    while (*(self->at += strspn(self->at, ", "))) {
        const char *end = self->at > self->text ? label_end(self->at) : NULL;
        if (end) {
            take_label(self, end);
        } else if (opens_aggregate(self->at)) {
            g_ptr_array_add(self->labels, g_strdup(""));
            self->at++;
        } else if (nesting_change(*self->at) < 0) {
            g_ptr_array_set_size(self->labels, MAX((gint)self->labels->len - 1, 1));
            self->at++;
        } else {
            take_leaf(self);
            return true;
        }
    }
    return false;
}

/* gdb nests Fortran's dimensions from the last to the first. */
static GString *place_of(const walk *self)
{
    GString *place = g_string_new(NULL);
    bool is_fortran = *self->text == '(' && opens_aggregate(self->text);
    gssize subscripts = -1;
    for (guint i = 0; i < self->labels->len; i++) {
        const char *label = self->labels->pdata[i];
        if (*label == '(' && subscripts >= 0) {
            g_string_insert_c(place, subscripts, ',');
            g_string_insert_len(place, subscripts, label + 1, (gssize)strlen(label) - 2);
        } else if (*label && *label != '<') {
            subscripts = *label == '(' ? (gssize)place->len + 1 : -1;
            if (!strchr("[(", *label))
                g_string_append_c(place, is_fortran ? '%' : '.');
            g_string_append(place, label);
        }
    }
    return place;
}

static const char *next_character(const char *at)
{
    if (*at != '\\')
        return at + 1;
    size_t digits = MIN(strspn(at + 1, "01234567"), 3);
    return at + 1 + (digits ? digits : at[1] != '\0');
}

static char *string_excerpt(const char *from, char quote)
{
    const char *to = from;
    for (int i = 0; *to && *to != quote && (i < EXCERPT_CHARACTERS || (*to & 0xc0) == 0x80); i++)
        to = next_character(to);
    return g_strdup_printf("%c%.*s%c%s", quote, (int)(to - from), from, quote,
                           *to == quote ? "" : "...");
}

static const char *string_in(const char *leaf)
{
    const char *quote = strpbrk(leaf, "\"'");
    return quote && (*quote == '"' || quote == leaf) ? quote : NULL;
}

static void add_strings(const char *own, const char *other, GString *place,
                        hd_differences *differences)
{
    char quote = *own;
    size_t index = 0;
    for (own++, other++; *own; index++) {
        size_t length = (size_t)(next_character(own) - own);
        if (strncmp(own, other, length) != 0)
            break;
        own += length;
        other += length;
    }
    g_string_append_printf(place, quote == '"' ? "[%zu]" : "(%zu:)", index + (quote != '"'));
    g_autofree char *own_part = string_excerpt(own, quote);
    g_autofree char *other_part = string_excerpt(other, quote);
    hd_differences_add(differences, place->str, own_part, other_part);
}

static char *excerpt(const char *leaf, size_t from)
{
    return g_strdup_printf("%s%.*s%s", from ? "..." : "", EXCERPT_BYTES, leaf + from,
                           strlen(leaf + from) > EXCERPT_BYTES ? "..." : "");
}

static void add_leaves(const walk *own_walk, const walk *other_walk, hd_differences *differences)
{
    g_autoptr(GString) place = place_of(own_walk);
    g_autofree char *own = g_strndup(own_walk->leaf, own_walk->length);
    g_autofree char *other = g_strndup(other_walk->leaf, other_walk->length);
    const char *own_string = string_in(own), *other_string = string_in(other);
    if (own_string && other_string && strcmp(own_string, other_string) != 0) {
        add_strings(own_string, other_string, place, differences);
        return;
    }
    /* A long leaf is a Fortran array from a gdb before 12, which prints no indexes. */
    size_t from = 0;
    for (size_t i = 0; own[i] && own[i] == other[i]; i++)
        from = own[i] == ' ' && i >= EXCERPT_BYTES - EXCERPT_CHARACTERS ? i + 1 : from;
    g_autofree char *own_part = excerpt(own, from);
    g_autofree char *other_part = excerpt(other, from);
    hd_differences_add(differences, place->str, own_part, other_part);
}

static bool at_same_place(const walk *own, const walk *other)
{
    bool same = own->labels->len == other->labels->len;
    for (guint i = 0; same && i < own->labels->len; i++)
        same = strcmp(own->labels->pdata[i], other->labels->pdata[i]) == 0;
    return same;
}

static walk start_walk(const char *text)
{
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(labels, g_strdup(""));
    return (walk){.text = text, .at = text, .labels = labels};
}

void hd_value_find_differences(const char *own_text, const char *other_text,
                               hd_differences *differences)
{
    walk own = start_walk(own_text), other = start_walk(other_text);
    for (;;) {
        bool has_own = next_leaf(&own), has_other = next_leaf(&other);
        if (!has_own || !has_other || !at_same_place(&own, &other)) {
            differences->other_shape = has_own || has_other;
            break;
        }
        if (own.length != other.length || memcmp(own.leaf, other.leaf, own.length) != 0)
            add_leaves(&own, &other, differences);
    }
    g_ptr_array_unref(own.labels);
    g_ptr_array_unref(other.labels);
}
