#include "host/report/pictures_json.h"

#include "host/report/text/names.h"

#include <math.h>

static json_t *percentages(const hd_timeline_cell *cells, guint count, hd_state state)
{
    json_t *list = json_array();
    for (const hd_timeline_cell *cell = cells; cell < cells + count; cell++) {
        double whole = hd_timeline_cell_ns(cell);
        json_array_append_new(
            list, json_integer(whole > 0 ? lround(100 * cell->state_ns[state] / whole) : 0));
    }
    return list;
}

json_t *hd_json_timeline(const hd_timeline *timeline)
{
    json_t *rows = json_array();
    for (guint row = 0; row < timeline->rows; row++) {
        g_autofree char *name = hd_timeline_row_name(timeline, row);
        json_t *percent = json_object();
        for (hd_state state = 0; state < HD_STATE_COUNT; state++)
            json_object_set_new(
                percent, hd_state_key(state),
                percentages(hd_timeline_row(timeline, row), timeline->columns, state));
        json_array_append_new(rows, json_pack("{ss so}", "name", name, "percent", percent));
    }
    return json_pack("{so so sb so}", "from_seconds", hd_json_seconds(timeline->from_ns),
                     "to_seconds", hd_json_seconds(timeline->to_ns), "by_thread",
                     timeline->by_thread, "rows", rows);
}

json_t *hd_json_function_timeline(const hd_function_timeline *timeline, const hd_paths *paths)
{
    json_t *rows = json_array();
    for (guint row = 0; row < timeline->sites->len; row++) {
        json_t *entry = hd_json_site(paths, g_array_index(timeline->sites, hd_id, row));
        json_t *percent = json_array();
        for (guint column = 0; column < timeline->columns; column++)
            json_array_append_new(
                percent,
                json_integer(lround(100 * hd_function_timeline_share(timeline, row, column))));
        json_object_set_new(entry, "percent", percent);
        json_array_append_new(rows, entry);
    }
    return rows;
}

json_t *hd_json_matrix(const hd_matrix *matrix)
{
    json_t *names = json_array(), *bytes = json_array(), *messages = json_array();
    for (guint from = 0; from < matrix->bands->len; from++) {
        g_autofree char *name = hd_band_name(&g_array_index(matrix->bands, hd_band, from));
        json_array_append_new(names, json_string(name));
        json_array_append_new(bytes, json_array());
        json_array_append_new(messages, json_array());
        for (guint to = 0; to < matrix->bands->len; to++) {
            const hd_matrix_cell *cell = hd_matrix_at(matrix, from, to);
            json_array_append_new(json_array_get(bytes, from),
                                  json_integer((json_int_t)cell->bytes));
            json_array_append_new(json_array_get(messages, from),
                                  json_integer((json_int_t)cell->messages));
        }
    }
    return json_pack("{so so so}", "ranks", names, "bytes", bytes, "messages", messages);
}
