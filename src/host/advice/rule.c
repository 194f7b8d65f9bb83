#include "host/advice/rule.h"

#include "host/query/selection.h"

const hd_costs *hd_facts_costs(const hd_facts *facts, GError **error)
{
    static const hd_costs none = {.width = HD_BASIC_METRICS};
    if (!facts->costs)
        return &none;
    if (!facts->recording || facts->costs->len)
        return facts->costs;
    g_autoptr(hd_costs) read = hd_select_costs(facts->recording, &(hd_filter){0}, error);
    if (!read)
        return NULL;
    facts->costs->len = g_array_append_vals(facts->costs->rows, read->rows->data, read->len)->len;
    return facts->costs;
}
