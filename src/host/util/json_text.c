#include "host/util/json_text.h"

#include <glib.h>

json_t *hd_json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *hd_json_texts(char *const *texts)
{
    json_t *list = json_array();
    for (; *texts; texts++)
        json_array_append_new(list, hd_json_text(*texts));
    return list;
}
