/* Which named path each frame leads to, for all processes alike. Of the workers only the leader
 * reads debug data and numbers paths; helpers ask it about the frames that are new to them. */
#pragma once

#include "host/model/job.h"
#include "host/symbols/symbols.h"
#include "host/util/buffer.h"

/* A frame, told without the tables of its process. */
typedef struct {
    hd_frame_kind kind;
    const char *name, *file; /* "" where the kind has none */
    uint32_t line;
    const char *module; /* "" for none. For a region, it and the rest say where it began. */
    uint64_t offset;
    uint32_t build_id_size;
    uint8_t build_id[HD_BUILD_ID_MAX];
} hd_frame_key;

typedef struct hd_path_table hd_path_table;

/* Adds paths to `job`; a leader also adds a notice for each module that cannot be read. */
hd_path_table *hd_path_table_new(hd_job *job, bool leads);
void hd_path_table_free(hd_path_table *path_table);

/* Only a leader may ask. */
hd_symbols *hd_path_table_symbols(hd_path_table *path_table);

/* The path below `parent` for the frame key with the hash `key`, or 0 if it has yet to be added. */
hd_id hd_path_table_find(const hd_path_table *path_table, hd_id parent, uint64_t key);

/* Says that hd_path_table_find is soon to be called. */
void hd_path_table_expect(const hd_path_table *path_table, hd_id parent, uint64_t key);

/* A helper cannot add. While it is asking, it notes a question and returns a token that is good
 * only as another parent. At other times it returns `parent`. */
hd_id hd_path_table_add(hd_path_table *path_table, hd_id parent, uint64_t key,
                        const hd_frame_key *frame_key);
void hd_path_table_set_asking(hd_path_table *path_table, bool asking);
bool hd_path_table_has_questions(const hd_path_table *path_table);

/* All workers give up their questions, the leader answers them in the workers' order, and the
 * helpers hear the news. Then all have the same paths with the same ids. */
void hd_path_table_take_questions(hd_path_table *path_table, GByteArray *questions);
void hd_path_table_answer(hd_path_table *path_table, hd_buffer questions, GByteArray *news);
void hd_path_table_hear(hd_path_table *path_table, hd_buffer news);
