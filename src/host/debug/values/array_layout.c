#include "host/debug/values/array_layout.h"

#include "host/debug/questions.h"

#include <inttypes.h>
#include <string.h>

#define MOST_ELEMENTS (UINT64_C(1) << 56)
#define ARRAY_AT(arrays, i) (&g_array_index(arrays, hd_array_layout, i))

static const char c_type[] = "^(.*?)(?: ?\\(&\\)| &)? ?((?:\\[[^]]*\\])*)$";
static const char fortran_type[] = "^(.*?)(?:, allocatable)?(?: \\(([-\\d:,*]+)\\))?$";

static void clear_layout(void *data)
{
    g_free(((hd_array_layout *)data)->problem);
    g_free(((hd_array_layout *)data)->type_name);
}

static bool refuse(hd_array_layout *array, const char *problem)
{
    if (!array->problem)
        array->problem = g_strdup(problem);
    return false;
}

/* gdb would copy all of FIRST@COUNT to learn its type, so the parts are asked for one by one. */
static GStrv split_at_repeats(const char *expression)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    int depth = 0;
    for (const char *at = expression, *start = at;; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (*at && (*at != '@' || depth > 0))
            continue;
        g_autofree char *part = g_strndup(start, (gsize)(at - start));
        g_strv_builder_add(parts, part);
        if (!*at)
            return g_strv_builder_end(parts);
        start = at + 1;
    }
}

/* NULL, and the array has its problem, if gdb gave an error. */
static const char *reply_for(hd_array_layout *array, const hd_gdb_question *question)
{
    if (question->answered)
        return question->reply;
    if (strstr(question->reply, "may-call-functions"))
        refuse(array,
               "`compare` calls no function.\nStore the result first, as in `set $p = f()`.");
    refuse(array, *question->reply ? question->reply : "Its gdb did not answer.");
    return NULL;
}

static bool add_dimension(hd_array_layout *array, int64_t lower, int64_t upper)
{
    uint64_t extent = upper < lower ? 0 : (uint64_t)upper - (uint64_t)lower + 1;
    if (array->dimension_count == HD_MOST_DIMENSIONS ||
        !g_uint64_checked_mul(&array->count, array->count, extent) || array->count > MOST_ELEMENTS)
        return refuse(array, "Its size cannot be right.\nSee whether it has been set up yet.");
    array->dimensions[array->dimension_count++] = (hd_dimension){lower, extent, 0};
    return true;
}

static bool read_c_shape(hd_array_layout *array, const char *shape)
{
    for (const char *at = shape + strlen(shape); (at = g_strrstr_len(shape, at - shape, "["));) {
        if (!g_ascii_isdigit(at[1]))
            return refuse(array, "Its length is not known.\nGive one, as in `compare a[0]@100`.");
        if (!add_dimension(array, 0, g_ascii_strtoll(at + 1, NULL, 10) - 1))
            return false;
    }
    return true;
}

static bool read_fortran_shape(hd_array_layout *array, const char *shape)
{
    g_auto(GStrv) bounds = g_strsplit(shape, ",", -1);
    for (char **each = bounds; *each; each++) {
        if (strchr(*each, '*'))
            return refuse(array, "Its size is assumed.\nGive one, as in `compare a(1)@100`.");
        if (**each == ':')
            return refuse(array, "It is not allocated or associated.\nRun on to where it is.");
        const char *colon = strchr(*each, ':');
        if (!add_dimension(array, colon ? g_ascii_strtoll(*each, NULL, 10) : 1,
                           g_ascii_strtoll(colon ? colon + 1 : *each, NULL, 10)))
            return false;
    }
    return true;
}

static bool refuse_type(hd_array_layout *array, const char *type)
{
    bool is_pointer =
        g_regex_match_simple("^PTR TO|\\*( const| restrict)*$|\\(\\*\\)$", type, 0, 0);
    return refuse(array,
                  is_pointer && array->dimension_count == 0
                      ? "It is a pointer.\nGive a length, as in `compare *p@100`."
                      : "Its elements are not integer, real or complex numbers.\n"
                        "For a container, give `v[0]@100`; `print` compares values of any type.");
}

static bool read_type(hd_array_layout *array, const char *reply)
{
    const char *type = strstr(reply, "type = ");
    g_autoptr(GRegex) regex =
        g_regex_new(array->is_fortran ? fortran_type : c_type, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!type || !g_regex_match(regex, type + strlen("type = "), 0, &match))
        return refuse_type(array, g_str_has_suffix(reply, "} *") ? "*" : "");
    array->type_name = g_match_info_fetch(match, 1);
    if (strstr(array->type_name, "(*)"))
        return refuse_type(array, array->type_name);
    g_autofree char *shape = g_match_info_fetch(match, 2);
    return !shape || (array->is_fortran ? read_fortran_shape : read_c_shape)(array, shape);
}

/* The element that is one step from the first along dimension `stepped`, if there is such a one. */
static char *element_of(const hd_array_layout *array, const char *expression, guint stepped)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "(%s)", expression);
    for (guint i = 0; i < array->dimension_count; i++) {
        if (!array->is_fortran)
            g_string_append(text, "[0]");
        else
            g_string_append_printf(text, "%c%" PRId64 "%s", i ? ',' : '(',
                                   array->dimensions[i].lower +
                                       (i == stepped && array->dimensions[i].extent > 1),
                                   i + 1 == array->dimension_count ? ")" : "");
    }
    return g_string_free(text, FALSE);
}

static void ask_for_places(const hd_array_layout *array, const char *first, GArray *questions)
{
    g_autofree char *element = element_of(array, first, G_MAXUINT);
    hd_gdb_questions_add(questions, array->gdb, "output/d sizeof(%s)", element);
    hd_gdb_questions_add(questions, array->gdb, "output/x &(%s)", first);
    hd_gdb_questions_add(questions, array->gdb, "output/x &%s", element);
    for (guint i = 0; array->is_fortran && i < array->dimension_count; i++) {
        g_autofree char *next = element_of(array, first, i);
        hd_gdb_questions_add(questions, array->gdb, "output/x &%s", next);
    }
}

static uint64_t number_from(hd_array_layout *array, const hd_gdb_question *question)
{
    const char *reply = reply_for(array, question);
    char *end = NULL;
    uint64_t number = reply ? g_ascii_strtoull(reply, &end, 0) : 0;
    if (reply && (end == reply || *end))
        refuse(array, reply);
    return number;
}

/* gdb keeps a stride in bits, and a negative one comes back without its top three. */
static int64_t stride_between(uint64_t from, uint64_t to)
{
    return (int64_t)((to - from) << 3) / 8;
}

/* gdb's address of a Fortran array is the lowest one, even if a dimension runs backwards. */
static bool read_places(hd_array_layout *array, const hd_gdb_question *replies)
{
    uint64_t size = number_from(array, &replies[0]);
    if (!array->problem && !hd_number_type_find(array->type_name, size, &array->type))
        return refuse_type(array, array->type_name);
    array->address = number_from(array, &replies[1]);
    uint64_t first = number_from(array, &replies[2]);
    for (guint i = 0; i < array->dimension_count; i++) {
        hd_dimension *dimension = &array->dimensions[i];
        dimension->stride = array->is_fortran && dimension->extent > 1
                                ? stride_between(first, number_from(array, &replies[3 + i]))
                                : (int64_t)size;
        if (dimension->stride < 0)
            array->address -= (uint64_t)dimension->stride * (dimension->extent - 1);
        size *= dimension->extent;
    }
    return !array->problem;
}

static void add_repeats(hd_array_layout *array, const hd_gdb_question *counts, guint count)
{
    for (guint i = 0; i < count && !array->problem; i++) {
        int64_t length = (int64_t)number_from(array, &counts[i]);
        uint64_t stride = array->count * array->type.size;
        if (length <= 0)
            refuse(array, "The length after @ must be above 0.");
        else if (add_dimension(array, array->is_fortran, length - !array->is_fortran))
            array->dimensions[array->dimension_count - 1].stride = (int64_t)stride;
    }
}

GArray *hd_array_layouts_find(hd_session *session, const GPtrArray *gdbs, const char *expression)
{
    g_auto(GStrv) parts = split_at_repeats(expression);
    guint repeats = g_strv_length(parts) - 1;
    g_autoptr(GArray) types = hd_gdb_questions_new();
    for (guint i = 0; i < gdbs->len; i++) {
        hd_gdb_questions_add(types, HD_GDB_AT(gdbs, i), "show language");
        hd_gdb_questions_add(types, HD_GDB_AT(gdbs, i), "ptype (%s)", parts[0]);
        for (guint k = 1; k <= repeats; k++)
            hd_gdb_questions_add(types, HD_GDB_AT(gdbs, i), "output/d (%s)", parts[k]);
    }
    if (!hd_gdb_questions_ask(session, types, G_MAXINT64))
        return NULL;

    g_autoptr(GArray) arrays = g_array_new(FALSE, TRUE, sizeof(hd_array_layout));
    g_array_set_clear_func(arrays, clear_layout);
    g_array_set_size(arrays, gdbs->len);
    g_autoptr(GArray) places = hd_gdb_questions_new();
    g_autofree guint *starts = g_new0(guint, gdbs->len + 1);
    for (guint i = 0; i < gdbs->len; i++) {
        const hd_gdb_question *replies = HD_GDB_QUESTION_AT(types, i * (2 + repeats));
        hd_array_layout *array = ARRAY_AT(arrays, i);
        *array = (hd_array_layout){.gdb = HD_GDB_AT(gdbs, i),
                                   .is_fortran = strstr(replies[0].reply, "fortran\""),
                                   .count = 1};
        const char *type = reply_for(array, &replies[1]);
        if (type && read_type(array, type) && array->count > 0)
            ask_for_places(array, parts[0], places);
        starts[i + 1] = places->len;
    }
    if (!hd_gdb_questions_ask(session, places, G_MAXINT64))
        return NULL;

    for (guint i = 0; i < gdbs->len; i++) {
        hd_array_layout *array = ARRAY_AT(arrays, i);
        if (starts[i + 1] > starts[i] && read_places(array, HD_GDB_QUESTION_AT(places, starts[i])))
            add_repeats(array, HD_GDB_QUESTION_AT(types, i * (2 + repeats)) + 2, repeats);
    }
    return g_steal_pointer(&arrays);
}

bool hd_array_layouts_match(const hd_array_layout *one, const hd_array_layout *other)
{
    bool same = one->dimension_count == other->dimension_count &&
                one->type.size == other->type.size && strcmp(one->type_name, other->type_name) == 0;
    for (guint i = 0; same && i < one->dimension_count; i++)
        same = one->dimensions[i].extent == other->dimensions[i].extent;
    return same;
}

uint64_t hd_array_address(const hd_array_layout *array, uint64_t element)
{
    uint64_t address = array->address;
    for (guint i = 0; i < array->dimension_count; i++) {
        address += element % array->dimensions[i].extent * (uint64_t)array->dimensions[i].stride;
        element /= array->dimensions[i].extent;
    }
    return address;
}

static void add_subscript(const hd_array_layout *array, GString *text, const char *subscript)
{
    if (!array->is_fortran) {
        g_autofree char *bracketed = g_strconcat("[", subscript, "]", NULL);
        g_string_prepend(text, bracketed);
    } else if (text->len == 0) {
        g_string_printf(text, "(%s)", subscript);
    } else {
        g_string_append_printf(g_string_truncate(text, text->len - 1), ",%s)", subscript);
    }
}

char *hd_array_subscripts(const hd_array_layout *array, uint64_t element)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < array->dimension_count; i++) {
        const hd_dimension *dimension = &array->dimensions[i];
        g_autofree char *index =
            g_strdup_printf("%" PRId64, dimension->lower + (int64_t)(element % dimension->extent));
        add_subscript(array, text, index);
        element /= dimension->extent;
    }
    return g_string_free(text, FALSE);
}

char *hd_array_describe(const hd_array_layout *array)
{
    g_autoptr(GString) shape = g_string_new(NULL);
    for (guint i = 0; i < array->dimension_count; i++) {
        const hd_dimension *dimension = &array->dimensions[i];
        g_autofree char *bounds =
            dimension->lower == array->is_fortran
                ? g_strdup_printf("%" PRIu64, dimension->extent)
                : g_strdup_printf("%" PRId64 ":%" PRId64, dimension->lower,
                                  dimension->lower + (int64_t)dimension->extent - 1);
        add_subscript(array, shape, bounds);
    }
    return g_strconcat(array->type_name, shape->len ? " " : "", shape->str, NULL);
}
