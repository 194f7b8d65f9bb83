#include "host/report/spread_rows.h"

#include "host/report/text/names.h"

#define UNEVEN 1.1

void hd_table_spread(hd_text_table *table, const hd_spread *spread, hd_unit unit)
{
    uint64_t mean = hd_spread_mean(spread);
    hd_text_table_figure(table, hd_figure_of(unit, spread->min));
    hd_text_table_cell(table, "%d", spread->min_rank);
    hd_text_table_style(table, HD_STYLE_FAINT);
    hd_text_table_figure(table, hd_figure_of(unit, mean));
    hd_text_table_figure(table, hd_figure_of(unit, spread->max));
    if ((double)spread->max > UNEVEN * (double)mean)
        hd_text_table_style(table, HD_STYLE_STRONG);
    hd_text_table_cell(table, "%d", spread->max_rank);
    hd_text_table_style(table, HD_STYLE_FAINT);
}

void hd_print_state_spreads(const hd_text *text, const GArray *ranks, hd_unit unit,
                            double least_share)
{
    static const hd_column columns[] = {HD_SPREAD_COLUMNS, {NULL, HD_COLUMN_TEXT}};
    hd_spread spreads[HD_STATE_COUNT];
    double whole = 0;
    for (hd_state state = 0; state < HD_STATE_COUNT; state++) {
        spreads[state] = hd_state_spread(ranks, state);
        whole += (double)hd_spread_mean(&spreads[state]);
    }
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (hd_state state = 0; state < HD_STATE_COUNT; state++) {
        if (!spreads[state].max || (double)spreads[state].max < least_share * whole)
            continue;
        hd_table_spread(table, &spreads[state], unit);
        hd_text_table_cell(table, "%s", hd_state_label(state));
    }
    hd_text_table_print(table, text);
}

json_t *hd_json_spread(const hd_spread *spread, hd_unit unit)
{
    json_t *object =
        json_pack("{si si}", "min_rank", spread->min_rank, "max_rank", spread->max_rank);
    hd_json_set_amount(object, "min_", unit, spread->min);
    hd_json_set_amount(object, "mean_", unit, hd_spread_mean(spread));
    hd_json_set_amount(object, "max_", unit, spread->max);
    return object;
}
