#include "host/merge/lexicon.h"

#include "host/merge/spots.h"
#include "host/model/id_map.h"

/* Set in an id, this names the answer to a helper's question, by its number from 0. */
#define TOKEN 0x80000000U

typedef struct {
    hd_id parent, path;
    uint64_t key;
} step;

struct hd_lexicon {
    hd_paths *paths;
    hd_id_map *steps; /* parent and key, to a path */

    hd_spots *spots; /* NULL in a helper */
    GArray *untold_steps;
    struct {
        guint files, functions, sites, paths;
    } told;

    bool asking;
    GByteArray *questions;
    uint32_t question_count;
    hd_id_map *tokens; /* like `steps` */
};

hd_lexicon *hd_lexicon_new(hd_job *job, bool leads)
{
    hd_lexicon *lexicon = g_new(hd_lexicon, 1);
    *lexicon = (hd_lexicon){.paths = job->paths,
                            .steps = hd_id_map_new(),
                            .spots = leads ? hd_spots_new(job) : NULL,
                            .untold_steps = g_array_new(FALSE, FALSE, sizeof(step)),
                            .told = {1, 1, 1, 1},
                            .questions = g_byte_array_new(),
                            .tokens = hd_id_map_new()};
    return lexicon;
}

void hd_lexicon_free(hd_lexicon *lexicon)
{
    hd_id_map_free(lexicon->steps);
    g_clear_pointer(&lexicon->spots, hd_spots_free);
    g_array_unref(lexicon->untold_steps);
    g_byte_array_unref(lexicon->questions);
    hd_id_map_free(lexicon->tokens);
    g_free(lexicon);
}

hd_symbols *hd_lexicon_symbols(hd_lexicon *lexicon)
{
    return hd_spots_symbols(lexicon->spots);
}

hd_id hd_lexicon_find(const hd_lexicon *lexicon, hd_id parent, uint64_t key)
{
    hd_id path = hd_id_map_find(lexicon->steps, parent, key);
    return path || !lexicon->asking ? path : hd_id_map_find(lexicon->tokens, parent, key);
}

void hd_lexicon_expect(const hd_lexicon *lexicon, hd_id parent, uint64_t key)
{
    hd_id_map_expect(lexicon->steps, parent, key);
}

static hd_id ask(hd_lexicon *lexicon, hd_id parent, uint64_t key, const hd_spot *spot)
{
    hd_parcel_put(lexicon->questions, &(step){.parent = parent, .key = key}, sizeof(step));
    HD_PARCEL_PUT(lexicon->questions, *spot);
    hd_parcel_put_text(lexicon->questions, spot->name);
    hd_parcel_put_text(lexicon->questions, spot->module);
    return hd_id_map_add(lexicon->tokens, parent, key, TOKEN | lexicon->question_count++);
}

hd_id hd_lexicon_add(hd_lexicon *lexicon, hd_id parent, uint64_t key, const hd_spot *spot)
{
    if (!lexicon->spots)
        return lexicon->asking ? ask(lexicon, parent, key, spot) : parent;
    step added = {parent, hd_spots_extend(lexicon->spots, parent, spot), key};
    g_array_append_val(lexicon->untold_steps, added);
    return hd_id_map_add(lexicon->steps, parent, key, added.path);
}

void hd_lexicon_set_asking(hd_lexicon *lexicon, bool asking)
{
    lexicon->asking = asking;
}

bool hd_lexicon_has_questions(const hd_lexicon *lexicon)
{
    return lexicon->question_count > 0;
}

static void answer(hd_lexicon *lexicon, hd_parcel questions)
{
    g_autoptr(GArray) answers = g_array_new(FALSE, FALSE, sizeof(hd_id));
    while (hd_parcel_size(&questions)) {
        step asked = *HD_PARCEL_TAKE(&questions, step);
        hd_spot spot = *HD_PARCEL_TAKE(&questions, hd_spot);
        spot.name = hd_parcel_take_text(&questions);
        spot.module = hd_parcel_take_text(&questions);
        if (asked.parent & TOKEN)
            asked.parent = g_array_index(answers, hd_id, asked.parent & ~TOKEN);
        hd_id path = hd_lexicon_find(lexicon, asked.parent, asked.key);
        if (!path)
            path = hd_lexicon_add(lexicon, asked.parent, asked.key, &spot);
        g_array_append_val(answers, path);
    }
}

static void tell_news(hd_lexicon *lexicon, GByteArray *news)
{
    const hd_paths *paths = lexicon->paths;
    hd_parcel_put_number(news, paths->files->len);
    for (; lexicon->told.files < paths->files->len; lexicon->told.files++)
        hd_parcel_put_text(news, hd_paths_file(paths, lexicon->told.files));
    hd_parcel_put_number(news, paths->functions->len);
    for (; lexicon->told.functions < paths->functions->len; lexicon->told.functions++) {
        const hd_function *function = hd_paths_function(paths, lexicon->told.functions);
        hd_parcel_put_text(news, function->name);
        hd_parcel_put_text(news, function->module);
        hd_parcel_put_number(news, function->kind);
    }
    hd_parcel_put_number(news, paths->sites->len);
    for (; lexicon->told.sites < paths->sites->len; lexicon->told.sites++)
        HD_PARCEL_PUT(news, *hd_paths_site(paths, lexicon->told.sites));
    hd_parcel_put_number(news, paths->paths->len);
    for (; lexicon->told.paths < paths->paths->len; lexicon->told.paths++)
        HD_PARCEL_PUT(news, *hd_paths_path(paths, lexicon->told.paths));
    hd_parcel_put(news, lexicon->untold_steps->data, lexicon->untold_steps->len * sizeof(step));
    g_array_set_size(lexicon->untold_steps, 0);
}

static void hear_news(hd_lexicon *lexicon, hd_parcel news)
{
    hd_paths *paths = lexicon->paths;
    for (uint64_t count = hd_parcel_take_number(&news); paths->files->len < count;)
        hd_paths_add_file(paths, hd_parcel_take_text(&news));
    for (uint64_t count = hd_parcel_take_number(&news); paths->functions->len < count;) {
        hd_function function = {.name = hd_parcel_take_text(&news)};
        function.module = hd_parcel_take_text(&news);
        function.kind = (hd_function_kind)hd_parcel_take_number(&news);
        hd_paths_add_distinct_function(paths, function, paths->functions->len);
    }
    for (uint64_t count = hd_parcel_take_number(&news); paths->sites->len < count;)
        hd_paths_add_site(paths, *HD_PARCEL_TAKE(&news, hd_site));
    for (uint64_t count = hd_parcel_take_number(&news); paths->paths->len < count;) {
        const hd_path *path = HD_PARCEL_TAKE(&news, hd_path);
        hd_paths_add_path(paths, path->parent, path->site);
    }
    while (hd_parcel_size(&news)) {
        const step *told = HD_PARCEL_TAKE(&news, step);
        hd_id_map_add(lexicon->steps, told->parent, told->key, told->path);
    }
}

static void forget_questions(hd_lexicon *lexicon)
{
    g_byte_array_set_size(lexicon->questions, 0);
    lexicon->question_count = 0;
    hd_id_map_free(lexicon->tokens);
    lexicon->tokens = hd_id_map_new();
}

void hd_lexicon_confer(hd_lexicon *lexicon, hd_crew *crew)
{
    g_autoptr(GByteArray) questions = g_byte_array_new();
    g_autoptr(GByteArray) news = g_byte_array_new();
    hd_parcel_put_block(questions, lexicon->questions->data, lexicon->questions->len);
    forget_questions(lexicon);
    hd_crew_gather(crew, questions);
    if (lexicon->spots) {
        for (hd_parcel lists = hd_parcel_open(questions); hd_parcel_size(&lists);)
            answer(lexicon, hd_parcel_take_block(&lists));
        tell_news(lexicon, news);
    }
    g_autoptr(GByteArray) heard = hd_crew_broadcast(crew, news);
    if (!lexicon->spots)
        hear_news(lexicon, hd_parcel_open(heard));
}
