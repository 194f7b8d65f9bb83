/* Which named path each frame leads to, for all processes alike. Of the workers only the leader
 * reads debug data and numbers paths; helpers ask it about the frames that are new to them. */
#pragma once

#include "host/segment/symboliser.h"
#include "host/util/buffer.h"

typedef struct hd_path_table hd_path_table;

/* Adds paths to `job`. Only a leader has `symbols`, and adds a notice for each module that cannot
 * be read. */
hd_path_table *hd_path_table_new(hd_job *job, hd_symbols *symbols);
void hd_path_table_free(hd_path_table *path_table);

/* NULL in a helper. */
hd_symboliser *hd_path_table_symboliser(const hd_path_table *path_table);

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
