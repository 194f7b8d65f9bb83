#include "host/report/export/html/page_source.h"

#include "host/report/text/source.h"

#include <string.h>

#define LONGEST_LINE 240
#define MOST_BYTES 1500000

struct hd_page_source {
    hd_recording *recording;
    json_t *files;
    json_t *ids;     /* of the recording's files, by their names as JSON spells them */
    json_t *indexes; /* in `files`, likewise */
    size_t bytes;
};

hd_page_source *hd_page_source_new(hd_recording *recording, json_t *data)
{
    hd_page_source *source = g_new(hd_page_source, 1);
    *source = (hd_page_source){recording, json_array(), json_object(), json_object(), 0};
    json_object_set(data, "files", source->files);
    for (hd_id id = 1; id < recording->job->paths->files->len; id++) {
        g_autoptr(json_t) name = hd_json_text(hd_paths_file(recording->job->paths, id));
        json_object_set_new(source->ids, json_string_value(name), json_integer(id));
    }
    return source;
}

void hd_page_source_free(hd_page_source *source)
{
    json_decref(source->files);
    json_decref(source->ids);
    json_decref(source->indexes);
    g_free(source);
}

static void add_lines(hd_page_source *source, json_t *entry, hd_id file, uint32_t middle)
{
    json_t *lines = json_object_get(entry, "lines");
    for (int64_t line = MAX((int64_t)middle - HD_SOURCE_CONTEXT, 1);
         line <= (int64_t)middle + HD_SOURCE_CONTEXT; line++) {
        g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT, line);
        g_autofree char *text = json_object_get(lines, key)
                                    ? NULL
                                    : hd_source_text(source->recording, file, (uint32_t)line);
        if (!text)
            continue;
        if (source->bytes >= MOST_BYTES) {
            json_object_set_new(entry, "is_cut", json_true());
            return;
        }
        g_autofree char *printable = hd_printable(text);
        g_autofree char *cut = hd_shorten_text(printable, LONGEST_LINE);
        json_object_set_new(lines, key, json_string(cut));
        source->bytes += strlen(cut) + strlen(key);
    }
}

/* A finding may name a file that no call path has, whose id is then 0. */
static int add_named(hd_page_source *source, const char *name, hd_id file, uint32_t line)
{
    if (!json_object_get(source->indexes, name)) {
        g_autofree char *path = hd_printable(name);
        json_object_set_new(source->indexes, name,
                            json_integer((json_int_t)json_array_size(source->files)));
        json_array_append_new(source->files, json_pack("{ss s{}}", "path", path, "lines"));
    }
    int index = (int)json_integer_value(json_object_get(source->indexes, name));
    if (file && line)
        add_lines(source, json_array_get(source->files, (size_t)index), file, line);
    return index;
}

int hd_page_source_add(hd_page_source *source, hd_id file, uint32_t line)
{
    if (!file || !line)
        return -1;
    g_autoptr(json_t) name = hd_json_text(hd_paths_file(source->recording->job->paths, file));
    return add_named(source, json_string_value(name), file, line);
}

/* It recurses, but a report's JSON is only a few levels deep. */
void hd_page_source_link(hd_page_source *source, json_t *value)
{
    const char *name = json_string_value(json_object_get(value, "file"));
    if (name) {
        int index =
            add_named(source, name, (hd_id)json_integer_value(json_object_get(source->ids, name)),
                      (uint32_t)json_integer_value(json_object_get(value, "line")));
        json_object_set_new(value, "file", json_integer(index));
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        hd_page_source_link(source, json_array_get(value, i));
    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member))
        hd_page_source_link(source, json_object_iter_value(member));
}
