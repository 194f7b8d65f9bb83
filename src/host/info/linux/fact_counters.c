/* The events that `heddle run --counters` can count here. */
#include "built_with.h"
#include "host/counters/linux/events.h"
#include "host/counters/linux/pfm_names.h"
#include "host/info/fact.h"

static json_t *list_of(const GPtrArray *names)
{
    json_t *list = json_array();
    for (guint i = 0; i < names->len; i++)
        json_array_append_new(list, json_string(names->pdata[i]));
    return list;
}

static void append_names(GString *text, const char *label, const GPtrArray *names)
{
    enum {
        WIDTH = 80
    };
    g_string_append_printf(text, "%s%s:%s", text->len ? "\n" : "", label,
                           names->len ? "" : " none");
    for (gsize i = 0, line_start = text->len; i < names->len; i++) {
        bool wraps = text->len - line_start > WIDTH - 20;
        line_start = wraps ? text->len : line_start;
        g_string_append_printf(text, "%s%s%s", i ? "," : "", wraps ? "\n" : " ",
                               (char *)names->pdata[i]);
    }
}

static void add(hd_info *info)
{
    g_autoptr(GPtrArray) hardware = hd_usable_counters(true);
    g_autoptr(GPtrArray) software = hd_usable_counters(false);
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(g_free);
#if HD_WITH_PFM
    if (hardware->len)
        hd_pfm_add_names(own);
#endif
    json_object_set_new(info->json, "counters",
                        json_pack("{so so so}", "hardware", list_of(hardware), "software",
                                  list_of(software), "processor", list_of(own)));
    g_autoptr(GString) text = g_string_new(NULL);
    append_names(text, "hardware", hardware);
    append_names(text, "software", software);
    if (own->len)
        g_string_append_printf(
            text, "\nlibpfm4 names %u more for this processor, which --json lists.", own->len);
    hd_info_line(info, "counters", "%s", text->str);
}

const hd_fact hd_fact_counters = {add};
