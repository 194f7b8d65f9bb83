/* A picture of the bytes that ranks sent to each other. */
#include "host/report/each_step.h"
#include "host/report/pictures_json.h"
#include "host/report/report.h"

#include <math.h>
#include <string.h>

#define MOST_BANDS 32
#define SHADES 4
#define CELL_WIDTH 2

static const char *shade(const hd_text *text, int level)
{
    static const char *const blocks[] = {"· ", "░░", "▒▒", "▓▓", "██"};
    static const char *const letters[] = {". ", "--", "++", "**", "##"};
    return (text->unicode ? blocks : letters)[level];
}

/* Any message at all gets the lightest shade. */
static int level_of(const hd_matrix *matrix, const hd_matrix_cell *cell)
{
    return cell->bytes ? (int)ceil(SHADES * (double)cell->bytes / (double)matrix->most_bytes)
                       : cell->messages > 0;
}

static void print_receivers(const hd_text *text, const hd_matrix *matrix, int name_width,
                            int digits)
{
    guint step = (guint)(digits + CELL_WIDTH) / CELL_WIDTH;
    hd_text_span(text, HD_STYLE_FAINT, "  %*s ", name_width, "from\\to");
    for (guint to = 0; to == 0 || to + step <= matrix->bands->len; to += step)
        hd_text_span(text, HD_STYLE_FAINT, "%-*d", (int)step * CELL_WIDTH,
                     g_array_index(matrix->bands, hd_band, to).first);
    hd_text_newline(text);
}

static void print_sender(const hd_text *text, const hd_matrix *matrix, guint from, int name_width)
{
    g_autofree char *name = hd_band_name(&g_array_index(matrix->bands, hd_band, from));
    hd_text_span(text, HD_STYLE_PLAIN, "  %*s ", name_width, name);
    for (guint to = 0; to < matrix->bands->len; to++) {
        int level = level_of(matrix, hd_matrix_at(matrix, from, to));
        hd_text_span(text, level ? HD_STYLE_ACCENT : HD_STYLE_FAINT, "%s", shade(text, level));
    }
    hd_text_newline(text);
}

static bool print_matrix(const hd_report *report, const hd_text *text, GError **error)
{
    int digits = g_snprintf(NULL, 0, "%d", report->job->ranks - 1);
    int name_width = MAX((int)strlen("from\\to"), 2 * digits + 1);
    int bands = text->width ? CLAMP((text->width - name_width - 3) / CELL_WIDTH, 1, MOST_BANDS)
                            : MOST_BANDS;
    g_autoptr(hd_matrix) matrix =
        hd_matrix_read(report->recording, &report->filter, (guint)bands, error);
    if (!matrix)
        return false;
    if (!matrix->total.messages) {
        hd_text_line(
            text, HD_STYLE_PLAIN,
            "No messages between these ranks were recorded; collectives are in --view mpi.");
        return true;
    }
    hd_text_line(
        text, HD_STYLE_STRONG, "Rank to rank in the whole run, without collectives: %s in %s",
        hd_bytes(matrix->total.bytes).text, hd_count_of(matrix->total.messages, "message").text);
    print_receivers(text, matrix, name_width, digits);
    for (guint from = 0; from < matrix->bands->len; from++)
        print_sender(text, matrix, from, name_width);
    g_autoptr(GString) legend = g_string_new("  up to:");
    for (int level = 1; level <= SHADES; level++)
        g_string_append_printf(
            legend, "  %s %s", shade(text, level),
            hd_bytes((uint64_t)((double)matrix->most_bytes / SHADES * level)).text);
    hd_text_line(text, HD_STYLE_FAINT, "%s", legend->str);
    return true;
}

static bool add_matrix(const hd_report *report, json_t *root, GError **error)
{
    g_autoptr(hd_matrix) matrix =
        hd_matrix_read(report->recording, &report->filter, MOST_BANDS, error);
    if (matrix)
        json_object_set_new(root, "matrix", hd_json_matrix(matrix));
    return matrix != NULL;
}

static bool print_steps(const hd_report *report, const hd_text *text, GError **error)
{
    return hd_print_each_step(report, text, print_matrix, error);
}

static bool add_steps(const hd_report *report, json_t *root, GError **error)
{
    return hd_add_each_step(report, root, "matrix", add_matrix, error);
}

const hd_view hd_view_matrix = {.name = "matrix", .text = print_steps, .json = add_steps};
