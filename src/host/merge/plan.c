#include "host/merge/plan.h"

/* A member holds at most a hand's images, and the leader the results of one turn. */
#define HAND_BYTES (16 << 20)
#define MOST_IN_A_HAND 64
#define MOST_IN_A_TURN 8192
#define LEAST_WORTH_A_THREAD 8

size_t hd_plan_most_members(const hd_staff *staff, size_t processes)
{
    return staff && staff->threads ? processes : processes / LEAST_WORTH_A_THREAD;
}

static const hd_roster_entry *entry_at(const hd_roster *roster, uint32_t index)
{
    return g_ptr_array_index(roster->entries, index);
}

static uint32_t choose_hand_size(const hd_roster *roster, uint32_t members)
{
    uint64_t count = roster->entries->len, bytes = 1;
    for (uint32_t i = 0; i < count; i++)
        bytes += MIN(entry_at(roster, i)->bytes, HAND_BYTES);
    uint64_t size = MIN(HAND_BYTES * count / bytes, (count + members - 1) / members);
    return (uint32_t)MAX(MIN(size, MIN(MOST_IN_A_HAND, MOST_IN_A_TURN / members)), 1);
}

static uint32_t end_of_hand(const hd_roster *roster, uint32_t first, uint32_t size)
{
    uint32_t end = MIN(first + size, roster->entries->len);
    while (end < roster->entries->len && entry_at(roster, end)->rank != HD_NO_RANK &&
           entry_at(roster, end)->rank == entry_at(roster, end - 1)->rank)
        end++;
    return end;
}

/* Each hand is followed by a block with its entries, which is empty for the leader's. */
static void write_deal(const hd_roster *roster, uint32_t members, GByteArray *deal)
{
    uint32_t size = choose_hand_size(roster, members);
    hd_parcel_put_number(deal, size);
    g_autoptr(GByteArray) entries = g_byte_array_new();
    hd_hand hand = {0};
    for (uint32_t dealt = 0; hand.end < roster->entries->len || dealt % members; dealt++) {
        hand = (hd_hand){hand.end, end_of_hand(roster, hand.end, size)};
        g_byte_array_set_size(entries, 0);
        for (uint32_t i = hand.first; dealt % members && i < hand.end; i++)
            hd_roster_entry_put(entry_at(roster, i), entries);
        HD_PARCEL_PUT(deal, hand);
        hd_parcel_put_block(deal, entries->data, entries->len);
    }
}

static void take_hand(hd_plan *plan, hd_hand hand, hd_parcel entries)
{
    g_array_append_val(plan->hands, hand);
    plan->turns++;
    for (uint32_t i = hand.first; hd_parcel_size(&entries); i++) {
        g_ptr_array_set_size(plan->entries, (gint)i);
        g_ptr_array_add(plan->entries, hd_roster_entry_take(&entries));
    }
}

hd_plan hd_plan_deal(hd_crew *crew, const hd_roster *roster)
{
    g_autoptr(GByteArray) written = g_byte_array_new();
    if (roster)
        write_deal(roster, (uint32_t)crew->size, written);
    g_autoptr(GByteArray) heard = hd_crew_broadcast(crew, written);
    hd_parcel deal = hd_parcel_open(heard);
    hd_plan plan = {.hand_size = (uint32_t)hd_parcel_take_number(&deal),
                    .hands = g_array_new(FALSE, FALSE, sizeof(hd_hand)),
                    .entries = roster ? g_ptr_array_ref(roster->entries) : hd_roster_entries_new()};
    for (int member = 0; hd_parcel_size(&deal); member = (member + 1) % crew->size) {
        hd_hand hand = *HD_PARCEL_TAKE(&deal, hd_hand);
        hd_parcel entries = hd_parcel_take_block(&deal);
        if (member == crew->member)
            take_hand(&plan, hand, entries);
    }
    return plan;
}

void hd_plan_clear(hd_plan *plan)
{
    g_array_unref(plan->hands);
    g_ptr_array_unref(plan->entries);
}
