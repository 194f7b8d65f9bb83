#include "host/segment/path_table.h"

#include "host/model/id_map.h"

/* Set in an id, this names the answer to a helper's question, by its number from 0. */
#define TOKEN 0x80000000U

typedef struct {
    hd_id parent, path;
    uint64_t key;
} step;

struct hd_path_table {
    hd_paths *paths;
    hd_id_map *steps; /* parent and key, to a path */

    hd_symboliser *symboliser; /* NULL in a helper */
    GArray *untold_steps;
    struct {
        guint files, functions, sites, paths;
    } told;

    bool asking;
    GByteArray *questions;
    uint32_t question_count;
    hd_id_map *tokens; /* like `steps` */
};

hd_path_table *hd_path_table_new(hd_job *job, hd_symbols *symbols)
{
    hd_path_table *path_table = g_new(hd_path_table, 1);
    *path_table = (hd_path_table){.paths = job->paths,
                                  .steps = hd_id_map_new(),
                                  .symboliser = symbols ? hd_symboliser_new(job, symbols) : NULL,
                                  .untold_steps = g_array_new(FALSE, FALSE, sizeof(step)),
                                  .told = {1, 1, 1, 1},
                                  .questions = g_byte_array_new(),
                                  .tokens = hd_id_map_new()};
    return path_table;
}

void hd_path_table_free(hd_path_table *path_table)
{
    hd_id_map_free(path_table->steps);
    g_clear_pointer(&path_table->symboliser, hd_symboliser_free);
    g_array_unref(path_table->untold_steps);
    g_byte_array_unref(path_table->questions);
    hd_id_map_free(path_table->tokens);
    g_free(path_table);
}

hd_symboliser *hd_path_table_symboliser(const hd_path_table *path_table)
{
    return path_table->symboliser;
}

hd_id hd_path_table_find(const hd_path_table *path_table, hd_id parent, uint64_t key)
{
    hd_id path = hd_id_map_find(path_table->steps, parent, key);
    return path || !path_table->asking ? path : hd_id_map_find(path_table->tokens, parent, key);
}

void hd_path_table_expect(const hd_path_table *path_table, hd_id parent, uint64_t key)
{
    hd_id_map_expect(path_table->steps, parent, key);
}

static hd_id ask(hd_path_table *path_table, hd_id parent, uint64_t key,
                 const hd_frame_key *frame_key)
{
    hd_buffer_put(path_table->questions, &(step){.parent = parent, .key = key}, sizeof(step));
    HD_BUFFER_PUT(path_table->questions, *frame_key);
    hd_buffer_put_text(path_table->questions, frame_key->name);
    hd_buffer_put_text(path_table->questions, frame_key->file);
    hd_buffer_put_text(path_table->questions, frame_key->module);
    return hd_id_map_add(path_table->tokens, parent, key, TOKEN | path_table->question_count++);
}

hd_id hd_path_table_add(hd_path_table *path_table, hd_id parent, uint64_t key,
                        const hd_frame_key *frame_key)
{
    if (!path_table->symboliser)
        return path_table->asking ? ask(path_table, parent, key, frame_key) : parent;
    step added = {parent, hd_symboliser_extend(path_table->symboliser, parent, frame_key), key};
    g_array_append_val(path_table->untold_steps, added);
    return hd_id_map_add(path_table->steps, parent, key, added.path);
}

void hd_path_table_set_asking(hd_path_table *path_table, bool asking)
{
    path_table->asking = asking;
}

bool hd_path_table_has_questions(const hd_path_table *path_table)
{
    return path_table->question_count > 0;
}

static void answer(hd_path_table *path_table, hd_buffer questions)
{
    g_autoptr(GArray) answers = g_array_new(FALSE, FALSE, sizeof(hd_id));
    while (hd_buffer_size(&questions)) {
        step asked = *HD_BUFFER_TAKE(&questions, step);
        hd_frame_key frame_key = *HD_BUFFER_TAKE(&questions, hd_frame_key);
        frame_key.name = hd_buffer_take_text(&questions);
        frame_key.file = hd_buffer_take_text(&questions);
        frame_key.module = hd_buffer_take_text(&questions);
        if (asked.parent & TOKEN)
            asked.parent = g_array_index(answers, hd_id, asked.parent & ~TOKEN);
        hd_id path = hd_path_table_find(path_table, asked.parent, asked.key);
        if (!path)
            path = hd_path_table_add(path_table, asked.parent, asked.key, &frame_key);
        g_array_append_val(answers, path);
    }
}

static void tell_news(hd_path_table *path_table, GByteArray *news)
{
    const hd_paths *paths = path_table->paths;
    hd_buffer_put_number(news, paths->files->len);
    for (; path_table->told.files < paths->files->len; path_table->told.files++)
        hd_buffer_put_text(news, hd_paths_file(paths, path_table->told.files));
    hd_buffer_put_number(news, paths->functions->len);
    for (; path_table->told.functions < paths->functions->len; path_table->told.functions++) {
        const hd_function *function = hd_paths_function(paths, path_table->told.functions);
        hd_buffer_put_text(news, function->name);
        hd_buffer_put_text(news, function->module);
        hd_buffer_put_number(news, function->kind);
    }
    hd_buffer_put_number(news, paths->sites->len);
    for (; path_table->told.sites < paths->sites->len; path_table->told.sites++)
        HD_BUFFER_PUT(news, *hd_paths_site(paths, path_table->told.sites));
    hd_buffer_put_number(news, paths->paths->len);
    for (; path_table->told.paths < paths->paths->len; path_table->told.paths++)
        HD_BUFFER_PUT(news, *hd_paths_path(paths, path_table->told.paths));
    hd_buffer_put(news, path_table->untold_steps->data,
                  path_table->untold_steps->len * sizeof(step));
    g_array_set_size(path_table->untold_steps, 0);
}

void hd_path_table_hear(hd_path_table *path_table, hd_buffer news)
{
    hd_paths *paths = path_table->paths;
    for (uint64_t count = hd_buffer_take_number(&news); paths->files->len < count;)
        hd_paths_add_file(paths, hd_buffer_take_text(&news));
    for (uint64_t count = hd_buffer_take_number(&news); paths->functions->len < count;) {
        hd_function function = {.name = hd_buffer_take_text(&news)};
        function.module = hd_buffer_take_text(&news);
        function.kind = (hd_frame_kind)hd_buffer_take_number(&news);
        hd_paths_add_distinct_function(paths, function, paths->functions->len);
    }
    for (uint64_t count = hd_buffer_take_number(&news); paths->sites->len < count;)
        hd_paths_add_site(paths, *HD_BUFFER_TAKE(&news, hd_site));
    for (uint64_t count = hd_buffer_take_number(&news); paths->paths->len < count;) {
        const hd_path *path = HD_BUFFER_TAKE(&news, hd_path);
        hd_paths_add_path(paths, path->parent, path->site);
    }
    while (hd_buffer_size(&news)) {
        const step *told = HD_BUFFER_TAKE(&news, step);
        hd_id_map_add(path_table->steps, told->parent, told->key, told->path);
    }
}

void hd_path_table_take_questions(hd_path_table *path_table, GByteArray *questions)
{
    hd_buffer_put_block(questions, path_table->questions->data, path_table->questions->len);
    g_byte_array_set_size(path_table->questions, 0);
    path_table->question_count = 0;
    hd_id_map_free(path_table->tokens);
    path_table->tokens = hd_id_map_new();
}

void hd_path_table_answer(hd_path_table *path_table, hd_buffer questions, GByteArray *news)
{
    while (hd_buffer_size(&questions))
        answer(path_table, hd_buffer_take_block(&questions));
    tell_news(path_table, news);
}
