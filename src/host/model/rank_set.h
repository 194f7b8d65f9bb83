/* A set of ranks, kept as ranges, and its spelling: "0-1,3-31". */
#pragma once

#include "host/util/error.h"

#include <stdint.h>

typedef struct {
    int32_t first, last;
} hd_rank_range;

/* hd_rank_range, ascending, neither overlapping nor adjacent. Free with g_array_unref. */
typedef GArray hd_rank_set;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_rank_set, g_array_unref)

hd_rank_set *hd_rank_set_new(void);
hd_rank_set *hd_rank_set_of(int32_t first, int32_t last);

/* Constant time when ranks come in ascending order. */
void hd_rank_set_add(hd_rank_set *set, int32_t rank);
void hd_rank_set_add_range(hd_rank_set *set, hd_rank_range range);
void hd_rank_set_add_all(hd_rank_set *set, const hd_rank_set *other);

/* A new set. */
hd_rank_set *hd_rank_set_without(const hd_rank_set *set, const hd_rank_set *other);

bool hd_rank_set_contains(const hd_rank_set *set, int32_t rank);
uint64_t hd_rank_set_size(const hd_rank_set *set);

/* -1 for NULL or an empty set. */
int32_t hd_rank_set_last(const hd_rank_set *set);

char *hd_rank_set_format(const hd_rank_set *set);

/* "rank 2" or "ranks 0-1,3"; "" for an empty set. */
char *hd_rank_set_label(const hd_rank_set *set);

/* Takes commas or spaces between ranges. `what` names the value in the message. */
hd_rank_set *hd_rank_set_parse(const char *what, const char *text, GError **error);
