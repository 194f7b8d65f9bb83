#include "host/report/json.h"

#include "host/query/call_tree.h"

json_t *hd_json_rank_set(const hd_rank_set *ranks)
{
    g_autofree char *list = ranks ? hd_rank_set_format(ranks) : NULL;
    return hd_json_text(list);
}

json_t *hd_json_seconds(uint64_t nanoseconds)
{
    return json_real((double)nanoseconds / 1e9);
}

const char *hd_unit_key(hd_unit unit)
{
    return (const char *[]){"seconds", "bytes", "count"}[unit];
}

json_t *hd_json_amount(hd_unit unit, uint64_t amount)
{
    return unit == HD_UNIT_NANOSECONDS ? hd_json_seconds(amount) : json_integer((json_int_t)amount);
}

void hd_json_set_amount(json_t *object, const char *prefix, hd_unit unit, uint64_t amount)
{
    g_autofree char *key = g_strconcat(prefix, hd_unit_key(unit), NULL);
    json_object_set_new(object, key, hd_json_amount(unit, amount));
}

json_t *hd_json_frame(const char *function, const char *file, uint32_t line)
{
    return json_pack("{so so so}", "function", hd_json_text(function), "file", hd_json_text(file),
                     "line", line ? json_integer(line) : json_null());
}

json_t *hd_json_site(const hd_paths *paths, hd_id id)
{
    const hd_site *site = hd_paths_site(paths, id);
    return hd_json_frame(hd_site_name(paths, id), hd_paths_file(paths, site->file), site->line);
}

void hd_json_print(const json_t *value, FILE *stream)
{
    json_dumpf(value, stream, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    fputc('\n', stream);
}
