#include "host/report/text/text_table.h"

#include "host/report/text/names.h"
#include "host/util/json_text.h"

#include <string.h>

#define GAP 2
#define NARROWEST 4
/* In a pipe, a longer cell sticks out rather than pad every other row. */
#define WIDEST_PADDING 72

typedef struct {
    char *prefix, *text;
    hd_style style;
    json_t *facts; /* for a transcript, or NULL */
} cell;

struct hd_text_table {
    const hd_column *columns;
    guint count;
    GArray *cells;
};

static void clear_cell(gpointer element)
{
    g_free(((cell *)element)->prefix);
    g_free(((cell *)element)->text);
    json_decref(((cell *)element)->facts);
}

hd_text_table *hd_text_table_new(const hd_column *columns, guint count)
{
    hd_text_table *table = g_new(hd_text_table, 1);
    *table = (hd_text_table){columns, count, g_array_new(FALSE, FALSE, sizeof(cell))};
    g_array_set_clear_func(table->cells, clear_cell);
    for (guint i = 0; i < count; i++) {
        hd_text_table_cell(table, "%s", columns[i].title ? columns[i].title : "");
        hd_text_table_style(table, HD_STYLE_FAINT);
    }
    return table;
}

void hd_text_table_free(hd_text_table *table)
{
    g_array_unref(table->cells);
    g_free(table);
}

void hd_text_table_take(hd_text_table *table, char *text)
{
    hd_column_kind kind = table->columns[table->cells->len % table->count].kind;
    bool faint = kind == HD_COLUMN_PLACE || kind == HD_COLUMN_NOTE;
    cell added = {NULL, hd_printable(text), faint ? HD_STYLE_FAINT : HD_STYLE_PLAIN, NULL};
    g_array_append_val(table->cells, added);
    g_free(text);
}

void hd_text_table_cell(hd_text_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    hd_text_table_take(table, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void hd_text_table_figure(hd_text_table *table, hd_figure figure)
{
    hd_text_table_take(table, g_strdup(figure.text));
}

void hd_text_table_style(hd_text_table *table, hd_style style)
{
    g_array_index(table->cells, cell, table->cells->len - 1).style = style;
}

void hd_text_table_prefix(hd_text_table *table, const char *prefix)
{
    cell *last = &g_array_index(table->cells, cell, table->cells->len - 1);
    g_free(last->prefix);
    last->prefix = hd_printable(prefix);
}

static void add_facts(hd_text_table *table, json_t *facts)
{
    cell *last = &g_array_index(table->cells, cell, table->cells->len - 1);
    last->facts = last->facts ? last->facts : json_object();
    json_object_update_new(last->facts, facts);
}

void hd_text_table_link(hd_text_table *table, const char *function, const char *file, uint32_t line)
{
    if (file && line)
        add_facts(table, json_pack("{so so sI}", "function", hd_json_text(function), "file",
                                   hd_json_text(file), "line", (json_int_t)line));
}

void hd_text_table_order(hd_text_table *table, double order)
{
    add_facts(table, json_pack("{sf}", "order", order));
}

void hd_text_table_site(hd_text_table *table, const hd_paths *paths, hd_id site)
{
    hd_text_table_take(table, site ? hd_site_place(paths, site) : g_strdup(""));
    const hd_site *place = hd_paths_site(paths, site);
    hd_text_table_link(table, hd_paths_function(paths, place->function)->name,
                       hd_paths_file(paths, place->file), place->line);
}

static int prefix_columns(const cell *entry)
{
    return entry->prefix ? hd_text_columns(entry->prefix) : 0;
}

static char *shortened(const cell *entry, hd_column_kind kind, int width)
{
    int room = MAX(width - prefix_columns(entry), 0);
    if (kind == HD_COLUMN_NAME)
        return hd_shorten_name(entry->text, room);
    const char *line = kind == HD_COLUMN_PLACE ? strrchr(entry->text, ':') : NULL;
    if (!line || hd_text_columns(line) + NARROWEST > room)
        return hd_shorten_text(entry->text, room);
    g_autofree char *file = g_strndup(entry->text, (gsize)(line - entry->text));
    g_autofree char *start = hd_shorten_text(file, room - hd_text_columns(line));
    return g_strconcat(start, line, NULL);
}

/* The widest cell of a column, once cells are shortened to `limit` unless that is 0. */
static int measure(const hd_text_table *table, guint column, int limit)
{
    int width = 0, title = 0;
    for (guint i = column; i < table->cells->len; i += table->count) {
        const cell *entry = &g_array_index(table->cells, cell, i);
        g_autofree char *cut = limit ? shortened(entry, table->columns[column].kind, limit) : NULL;
        int *widest = i == column ? &title : &width;
        *widest = MAX(*widest, prefix_columns(entry) + hd_text_columns(cut ? cut : entry->text));
    }
    width = width ? MAX(width, title) : 0;
    return limit ? MIN(width, limit) : width;
}

/* Takes from the widest column, but leaves names twice the room of other text. */
static void shrink(const hd_text_table *table, int *widths, int room)
{
    int excess = -room;
    for (guint i = 0; i < table->count; i++) {
        widths[i] = MIN(widths[i], room);
        excess += widths[i] ? widths[i] + GAP : 0;
    }
    for (; excess > 0; excess--) {
        int victim = -1, most = 0;
        for (guint i = 0; i < table->count; i++) {
            int claim = widths[i] * (table->columns[i].kind == HD_COLUMN_NAME ? 1 : 2);
            if (table->columns[i].kind != HD_COLUMN_NUMBER &&
                table->columns[i].kind != HD_COLUMN_NOTE && widths[i] > NARROWEST && claim > most) {
                victim = (int)i;
                most = claim;
            }
        }
        if (victim < 0)
            return;
        widths[victim]--;
    }
}

static void choose_widths(const hd_text_table *table, int *widths, int room)
{
    for (guint i = 0; i < table->count; i++)
        widths[i] = room ? measure(table, i, 0) : MIN(measure(table, i, 0), WIDEST_PADDING);
    if (!room)
        return;
    /* Names shorten in leaps, so a second round hands what they left to the other columns. */
    shrink(table, widths, room);
    for (guint i = 0; i < table->count; i++)
        widths[i] = measure(table, i, table->columns[i].kind == HD_COLUMN_NAME ? widths[i] : 0);
    shrink(table, widths, room);
}

static void print_row(const hd_text_table *table, const hd_text *text, const int *widths,
                      guint first)
{
    int owed = 0, used = 0; /* spaces are printed only before text, so that none trail */
    for (guint i = 0; i < table->count && first + i < table->cells->len; i++) {
        const cell *entry = &g_array_index(table->cells, cell, first + i);
        hd_column_kind kind = table->columns[i].kind;
        used += widths[i] ? widths[i] + GAP : 0;
        if (!widths[i] || (text->width && used > text->width))
            continue;
        g_autofree char *cut = text->width ? shortened(entry, kind, widths[i]) : NULL;
        const char *prefix = entry->prefix ? entry->prefix : "", *shown = cut ? cut : entry->text;
        int prefix_length = (int)hd_text_fitting(prefix, text->width ? widths[i] : G_MAXINT);
        int spare = MAX(widths[i] - prefix_columns(entry) - hd_text_columns(shown), 0);
        owed += GAP + (kind == HD_COLUMN_NUMBER ? spare : 0);
        if (*shown || *prefix) {
            fprintf(text->stream, "%*s", owed, "");
            hd_text_span(text, HD_STYLE_FAINT, "%.*s", prefix_length, prefix);
            hd_text_span(text, entry->style, "%s", shown);
            owed = 0;
        }
        owed += kind == HD_COLUMN_NUMBER ? 0 : spare;
    }
    hd_text_newline(text);
}

/* A cell is its text, or an object if more is known of it. */
static json_t *cell_json(const cell *entry)
{
    g_autofree char *whole = g_strconcat(entry->prefix ? entry->prefix : "", entry->text, NULL);
    if (!entry->facts)
        return json_string(whole);
    json_t *object = json_copy(entry->facts);
    json_object_set_new(object, "text", json_string(whole));
    return object;
}

static json_t *table_json(const hd_text_table *table)
{
    static const char *const kinds[] = {"number", "text", "name", "place", "note", "picture"};
    json_t *columns = json_array(), *rows = json_array();
    for (guint first = table->count; first < table->cells->len; first += table->count)
        json_array_append_new(rows, json_array());
    for (guint column = 0; column < table->count; column++) {
        if (!measure(table, column, 0))
            continue;
        json_array_append_new(columns, json_pack("{ss ss}", "title",
                                                 g_array_index(table->cells, cell, column).text,
                                                 "kind", kinds[table->columns[column].kind]));
        for (guint i = table->count + column; i < table->cells->len; i += table->count)
            json_array_append_new(json_array_get(rows, i / table->count - 1),
                                  cell_json(&g_array_index(table->cells, cell, i)));
    }
    return json_pack("{so so}", "columns", columns, "rows", rows);
}

void hd_text_table_print(const hd_text_table *table, const hd_text *text)
{
    if (table->cells->len <= table->count)
        return;
    if (text->transcript) {
        json_array_append_new(text->transcript, table_json(table));
        return;
    }
    g_autofree int *widths = g_new0(int, table->count);
    choose_widths(table, widths, text->width);
    bool titled = false;
    for (guint i = 0; i < table->count; i++)
        titled |= table->columns[i].title != NULL;
    for (guint first = titled ? 0 : table->count; first < table->cells->len; first += table->count)
        print_row(table, text, widths, first);
}
