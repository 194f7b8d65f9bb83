#include "host/debug/values/whole_values.h"

#include "host/debug/questions.h"
#include "host/debug/values/cut_values.h"
#include "host/debug/values/value_text.h"

#include <string.h>

/* These bound the time, and the text that is held at once. */
#define MOST_BYTES 262144
#define RANKS_AT_ONCE 32
#define PATIENCE_US (20 * G_TIME_SPAN_SECOND)

#define WHOLLY                                                                             \
    "with max-value-size %d -- with print elements %d -- with print repeats unlimited -- " \
    "with print max-depth 50 -- with print array-indexes on -- with print pretty off -- "  \
    "with print array off -- %s"
#define NOT_ASKED G_MAXUINT

typedef struct {
    hd_gdb *gdb;
    char *text;
    GArray *values; /* hd_cut_value */
    GArray *marks;
} answer;

/* The lowest rank's value of one name, to which the others are compared. */
typedef struct {
    int32_t rank;
    char *text;
} reference;

typedef struct {
    hd_session *session;
    answer *answers;
    guint count;
    GHashTable *references;
    int64_t deadline;
    bool complete;
} comparison;

static void free_reference(void *data)
{
    g_free(((reference *)data)->text);
    g_free(data);
}

static bool has_look_alike(const comparison *all, const answer *own, const hd_cut_value *value)
{
    for (const answer *other = all->answers; other < all->answers + all->count; other++) {
        for (guint i = 0; other != own && i < other->values->len; i++) {
            if (strcmp(HD_CUT_VALUE_AT(other->values, i)->shown, value->shown) == 0)
                return true;
        }
    }
    return false;
}

static char *remark_on(comparison *all, int32_t rank, const char *name, const char *whole)
{
    reference *first = g_hash_table_lookup(all->references, name);
    if (!first) {
        first = g_new(reference, 1);
        *first = (reference){rank, g_strdup(whole)};
        g_hash_table_insert(all->references, g_strdup(name), first);
    }
    if (strcmp(first->text, whole) == 0)
        return NULL;
    g_auto(hd_differences) differences = {0};
    hd_value_find_differences(whole, first->text, &differences);
    g_autofree char *remark = hd_differences_describe(&differences, first->rank);
    return g_utf8_make_valid(remark, -1);
}

/* gdb 14 and later keep only the start of a large value, and call the rest unavailable. */
static bool is_whole(const char *text)
{
    return text && hd_value_count_cuts(text, text + strlen(text)) == 0 &&
           !strstr(text, "<unavailable>") && !strstr(text, "more than max-value-size");
}

static void mark(comparison *all, answer *own, const hd_cut_value *value, const char *whole)
{
    int32_t rank = own->gdb->rank;
    bool known = is_whole(whole);
    g_autofree char *identity = known ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1)
                                      : g_strdup_printf("rank %d", rank);
    all->complete &= known || !has_look_alike(all, own, value);
    for (guint i = 0; i < value->lines->len; i++) {
        bool is_last = i + 1 == value->lines->len;
        hd_line_mark line = {g_array_index(value->lines, guint, i), g_strdup(identity),
                             known && is_last ? remark_on(all, rank, value->name, whole) : NULL};
        g_array_append_val(own->marks, line);
    }
}

static void ask(comparison *all, GArray *questions)
{
    if (!hd_gdb_questions_ask(all->session, questions, all->deadline))
        all->deadline = 0;
}

/* gdb holds a value of its history already, so max-value-size does not keep a large one out. */
static void drop_large_values(comparison *all, const answer *first, const answer *end)
{
    g_autoptr(GArray) questions = hd_gdb_questions_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (const answer *own = first; own < end; own++) {
        for (guint i = 0; i < own->values->len; i++) {
            hd_cut_value *value = HD_CUT_VALUE_AT(own->values, i);
            if (!value->history)
                continue;
            hd_gdb_questions_add(questions, own->gdb, "output/d sizeof($%u)", value->history);
            g_ptr_array_add(values, value);
        }
    }
    ask(all, questions);
    for (guint i = 0; i < values->len; i++) {
        if (g_ascii_strtoull(HD_GDB_QUESTION_AT(questions, i)->reply, NULL, 10) > MOST_BYTES)
            g_clear_pointer(&((hd_cut_value *)values->pdata[i])->command, g_free);
    }
}

/* Appends to `positions`, for each value, that of the question which prints it. */
static void add_questions(const answer *own, GArray *questions, GArray *positions)
{
    guint listing = NOT_ASKED;
    for (guint i = 0; i < own->values->len; i++) {
        const hd_cut_value *value = HD_CUT_VALUE_AT(own->values, i);
        guint position = value->among_others ? listing : NOT_ASKED;
        if (value->command && position == NOT_ASKED)
            position = hd_gdb_questions_add(questions, own->gdb, WHOLLY, MOST_BYTES, MOST_BYTES,
                                            value->command);
        listing = value->among_others ? position : listing;
        g_array_append_val(positions, position);
    }
}

static void compare_some(comparison *all, answer *first, const answer *end)
{
    drop_large_values(all, first, end);
    g_autoptr(GArray) questions = hd_gdb_questions_new();
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(guint));
    for (const answer *own = first; own < end; own++)
        add_questions(own, questions, positions);
    ask(all, questions);
    guint next = 0;
    for (answer *own = first; own < end; own++) {
        for (guint i = 0; i < own->values->len; i++) {
            const hd_cut_value *value = HD_CUT_VALUE_AT(own->values, i);
            guint position = g_array_index(positions, guint, next++);
            const hd_gdb_question *question =
                position == NOT_ASKED ? NULL : HD_GDB_QUESTION_AT(questions, position);
            g_autofree char *whole =
                question && question->answered ? hd_cut_value_in(value, question->reply) : NULL;
            mark(all, own, value, whole);
        }
    }
}

static answer take_answer(hd_gdb *gdb, const char *command)
{
    answer own = {gdb, g_strdup(gdb->answer->str),
                  hd_cut_values_find(gdb->answer->str, gdb->settled, command), hd_line_marks_new()};
    g_string_truncate(gdb->answer, 0);
    gdb->settled = 0;
    return own;
}

bool hd_take_whole_answers(hd_session *session, const GPtrArray *gdbs, const char *command,
                           hd_answers *answers)
{
    g_autofree answer *each = g_new0(answer, gdbs->len + 1);
    g_autoptr(GHashTable) references =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_reference);
    comparison all = {session, each, gdbs->len, references, g_get_monotonic_time() + PATIENCE_US,
                      true};
    guint with_cuts = 0;
    for (guint i = 0; i < all.count; i++) {
        each[i] = take_answer(HD_GDB_AT(gdbs, i), command);
        with_cuts += each[i].values->len > 0;
    }
    for (guint i = 0; with_cuts > 1 && i < all.count; i += RANKS_AT_ONCE)
        compare_some(&all, each + i, each + MIN(i + RANKS_AT_ONCE, all.count));
    for (guint i = 0; i < all.count; i++) {
        hd_answers_add(answers, HD_GDB_AT(gdbs, i)->rank, each[i].text, each[i].marks);
        g_free(each[i].text);
        g_array_unref(each[i].values);
        g_array_unref(each[i].marks);
    }
    return all.complete;
}
