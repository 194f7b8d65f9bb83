/* Who merges which processes. They are dealt out in turns: in each, every member of the crew gets a
 * run of neighbours, in the members' order. So whatever the crew's size, the leader hears of the
 * processes in their own order. */
#pragma once

#include "host/merge/roster.h"

typedef struct {
    uint32_t first, end; /* indexes into the roster */
} hd_hand;

typedef struct {
    uint32_t turns;
    uint32_t hand_size; /* a hand is larger only so as not to split a rank */
    GArray *hands;      /* hd_hand: this member's, by turn */
    GPtrArray *entries; /* hd_roster_entry, by index; a helper has only those of its hands */
} hd_plan;

/* How many members the merge of so many processes can keep busy. */
size_t hd_plan_most_members(const hd_staff *staff, size_t processes);

/* Called by all members. Helpers have no roster. */
hd_plan hd_plan_deal(hd_crew *crew, const hd_roster *roster);
void hd_plan_clear(hd_plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_plan, hd_plan_clear)
