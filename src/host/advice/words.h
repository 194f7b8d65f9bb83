/* The words that all advice uses alike. A message is a line of evidence, and then a line that says
 * what its cure would save. */
#pragma once

#include "host/advice/rule.h"
#include "host/util/figures.h"

/* "0.12 s (25%)", of the step's runtime. */
hd_figure hd_saving_words(const hd_facts *facts, double saving_ns);

/* "rank 2", "ranks 0-1,3", or "4,096 ranks" where the list would be long. To be freed. */
char *hd_ranks_words(const hd_rank_set *ranks);

/* The function that the path ends in, short enough for a sentence. To be freed. */
char *hd_function_words(const hd_paths *paths, hd_id path);

/* "1.25 s" or "310 ms". */
hd_figure hd_time_words(double ns);

/* Sets the saving, and ends the message's last line with "<cure> could save up to ...". */
void hd_promise(const hd_facts *facts, hd_finding *finding, const char *cure, double saving_ns);
