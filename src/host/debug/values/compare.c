#include "host/debug/values/compare.h"

#include "host/debug/answers.h"
#include "host/debug/questions.h"
#include "host/debug/values/array_reader.h"
#include "host/debug/values/differences.h"

#include <math.h>
#include <string.h>

#define PATIENCE_SECONDS 10
#define LARGEST_NUMBER 32

typedef struct {
    long double measure;
    uint64_t element;
    unsigned char bytes[LARGEST_NUMBER];
} extreme;

/* What is known of one rank's array so far. */
typedef struct tally {
    hd_array_reader reader;
    const struct tally *reference; /* the lowest rank with this type and shape */
    const struct tally *twin;      /* the lowest rank whose elements are all the same */
    const struct tally *earlier_twin;
    uint64_t read, numbers, nans, first_nan;
    extreme least, greatest;
    hd_differences differences;
} tally;

static bool has_part(const tally *self, uint64_t first)
{
    return !self->reader.problem && first < self->reader.array->count;
}

static void set_extreme(extreme *self, long double measure, uint64_t element,
                        const unsigned char *bytes, size_t size)
{
    self->measure = measure;
    self->element = element;
    memcpy(self->bytes, bytes, size);
}

static void count_part(tally *self, uint64_t first, uint64_t count)
{
    const hd_number_type *type = &self->reader.array->type;
    const unsigned char *bytes = self->reader.bytes;
    for (uint64_t element = first; element < first + count; element++, bytes += type->size) {
        long double measure = hd_number_measure(type, bytes);
        if (isnan(measure)) {
            self->first_nan = self->nans++ ? self->first_nan : element;
            continue;
        }
        if (self->numbers == 0 || measure < self->least.measure)
            set_extreme(&self->least, measure, element, bytes, type->size);
        if (self->numbers == 0 || measure > self->greatest.measure)
            set_extreme(&self->greatest, measure, element, bytes, type->size);
        self->numbers++;
    }
    self->read += count;
}

static void add_difference(tally *self, uint64_t element, const unsigned char *own,
                           const unsigned char *other)
{
    if (self->differences.count >= HD_DIFFERENCES_SHOWN) {
        self->differences.count++;
        return;
    }
    const hd_array_layout *array = self->reader.array;
    g_autofree char *place = hd_array_subscripts(array, element);
    g_autofree char *own_text = hd_number_spell(&array->type, own);
    g_autofree char *other_text = hd_number_spell(&array->type, other);
    g_autofree char *told_apart =
        g_strconcat(own_text, strcmp(own_text, other_text) == 0 ? " with other bits" : "", NULL);
    hd_differences_add(&self->differences, place, told_apart, other_text);
}

static void find_differences(tally *self, uint64_t first, uint64_t count)
{
    size_t size = self->reader.array->type.size;
    const unsigned char *own = self->reader.bytes, *other = self->reference->reader.bytes;
    if (!has_part(self->reference, first) || memcmp(own, other, count * size) == 0)
        return;
    for (uint64_t i = 0; i < count; i++) {
        if (memcmp(own + i * size, other + i * size, size) != 0)
            add_difference(self, first + i, own + i * size, other + i * size);
    }
}

static void find_twin(tally *all, tally *self, uint64_t first, uint64_t count)
{
    self->earlier_twin = self->twin;
    const tally *other = all;
    while (other < self && (other->twin != other || other->earlier_twin != self->earlier_twin ||
                            !has_part(other, first) ||
                            memcmp(other->reader.bytes, self->reader.bytes,
                                   count * self->reader.array->type.size) != 0))
        other++;
    self->twin = other;
}

/* A rank that cannot be read from the start is no reference for the others. */
static void choose_reference(tally *all, tally *self)
{
    const tally *other = all;
    while (other < self && (other->reader.problem ||
                            !hd_array_layouts_match(other->reader.array, self->reader.array)))
        other++;
    self->reference = self->twin = other;
}

static void take_part(tally *all, tally *self, uint64_t first, uint64_t most)
{
    if (first == 0)
        choose_reference(all, self);
    uint64_t count = MIN(most, self->reader.array->count - first);
    find_twin(all, self, first, count);
    find_differences(self, first, count);
    if (self->twin == self) {
        count_part(self, first, count);
        return;
    }
    self->read = self->twin->read;
    self->numbers = self->twin->numbers;
    self->nans = self->twin->nans;
    self->first_nan = self->twin->first_nan;
    self->least = self->twin->least;
    self->greatest = self->twin->greatest;
}

/* Returns why it ended early, or NULL. The ranks go in step, so only one part of each is held. */
static const char *read_arrays(hd_session *session, tally *all, guint count)
{
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(readers, &all[i].reader);
    int64_t deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    for (uint64_t first = 0, length;; first += length) {
        length = G_MAXUINT64;
        for (const tally *self = all; self < all + count; self++) {
            uint64_t own = has_part(self, first) ? hd_array_part_length(self->reader.array, first)
                                                 : G_MAXUINT64;
            length = MIN(length, own);
        }
        if (length == G_MAXUINT64)
            return NULL;
        if (first > 0 && g_get_monotonic_time() > deadline)
            return "stopped after " G_STRINGIFY(PATIENCE_SECONDS) " s";
        hd_handle_events(0);
        if (session->target->interrupted || !hd_array_readers_read(session, readers, first, length))
            return "was interrupted";
        for (tally *self = all; self < all + count; self++) {
            if (has_part(self, first))
                take_part(all, self, first, length);
        }
    }
}

static void add_place(GString *text, const char *words, const tally *self, uint64_t element)
{
    g_autofree char *place = hd_array_subscripts(self->reader.array, element);
    if (*place)
        g_string_append_printf(text, "%s %s", words, place);
}

static void add_extreme(GString *text, const char *name, const tally *self, const extreme *which)
{
    g_autofree char *value = hd_number_spell(&self->reader.array->type, which->bytes);
    g_string_append_printf(text, "%s %s", name, value);
    add_place(text, " at", self, which->element);
    g_string_append(text, ", ");
}

static char *summary_of(const tally *self)
{
    const hd_array_layout *array = self->reader.array;
    g_autofree char *type = hd_array_describe(array);
    GString *text = g_string_new(type);
    if (self->read < array->count)
        g_string_append_printf(text, ", only the first %s", hd_count(self->read).text);
    g_string_append(text, array->count > 0 ? ": " : ": no elements");
    if (self->numbers > 0) {
        add_extreme(text, "min", self, &self->least);
        add_extreme(text, "max", self, &self->greatest);
    }
    if (array->count > 0)
        g_string_append(text, hd_count_of(self->nans, "NaN").text);
    if (self->nans > 0)
        add_place(text, self->nans > 1 ? ", the first at" : " at", self, self->first_nan);
    return g_string_free(text, FALSE);
}

static char *remark_on(const tally *self)
{
    if (!self->reference || self->reference == self)
        return NULL;
    int32_t other = self->reference->reader.array->gdb->rank;
    if (self->reference->reader.problem)
        return g_strdup_printf("not compared with rank %d, which could not be read", other);
    return self->differences.count > 0 ? hd_differences_describe(&self->differences, other) : NULL;
}

static void print_tallies(hd_session *session, const tally *all, guint count)
{
    g_autoptr(hd_answers) answers = hd_answers_new();
    for (const tally *self = all; self < all + count; self++) {
        int32_t rank = self->reader.array->gdb->rank;
        if (self->reader.problem) {
            hd_answers_add(answers, rank, self->reader.problem, NULL);
            continue;
        }
        g_autofree char *summary = summary_of(self);
        g_autoptr(GArray) marks = hd_line_marks_new();
        hd_line_mark mark = {0, g_strdup_printf("%p", (const void *)self->twin), remark_on(self)};
        g_array_append_val(marks, mark);
        hd_answers_add(answers, rank, summary, marks);
    }
    hd_debug_target_make_room(session->target);
    hd_text text = hd_text_for(stdout);
    hd_answers_print(answers, &text);
}

void hd_compare_array(hd_session *session, const GPtrArray *gdbs, const char *expression)
{
    if (!*expression) {
        hd_say("`compare` needs an array.\nGive one, such as `field`, `*p@100` or `a(:,2)`.");
        return;
    }
    if (!hd_expression_only_reads(expression)) {
        hd_say("`compare` takes no expression that changes something.\n"
               "Store its result first, as in `set $p = next++`.");
        return;
    }
    g_autoptr(GArray) arrays = hd_array_layouts_find(session, gdbs, expression);
    if (!arrays)
        return;
    g_autofree tally *all = g_new0(tally, arrays->len + 1);
    for (guint i = 0; i < arrays->len; i++)
        hd_array_reader_open(&all[i].reader, &g_array_index(arrays, hd_array_layout, i));
    const char *early_end = read_arrays(session, all, arrays->len);
    session->target->interrupted = false;
    print_tallies(session, all, arrays->len);
    if (early_end)
        hd_say("`compare` %s, so the rest was not read.\n"
               "Select fewer ranks, or give a part, such as `a[5000]@1000` or `a(:,7)`.",
               early_end);
    for (guint i = 0; i < arrays->len; i++) {
        hd_array_reader_close(&all[i].reader);
        hd_differences_clear(&all[i].differences);
    }
}
