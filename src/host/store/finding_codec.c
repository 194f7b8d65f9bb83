#include "host/store/finding_codec.h"

#include "host/store/packing.h"

#include <string.h>

/* Whatever may be NULL starts with its length plus one, or with 0. */
static void pack_text(GByteArray *numbers, const char *text)
{
    hd_pack_number(numbers, text ? strlen(text) + 1 : 0);
    for (; text && *text; text++)
        hd_pack_number(numbers, (uint8_t)*text);
}

static char *unpack_text(hd_unpacker *numbers)
{
    uint32_t size = hd_unpack_count(numbers, 1);
    char *text = g_malloc0(size);
    for (uint32_t i = 0; i + 1 < size; i++)
        text[i] = (char)hd_unpack_number(numbers);
    return text;
}

static void pack_ranks(GByteArray *numbers, const hd_rank_set *ranks)
{
    hd_pack_number(numbers, ranks ? ranks->len + 1 : 0);
    for (guint i = 0; ranks && i < ranks->len; i++) {
        hd_rank_range range = g_array_index(ranks, hd_rank_range, i);
        hd_pack_numbers(numbers, (uint64_t[]){range.first, range.last - range.first}, 2);
    }
}

static hd_rank_set *unpack_ranks(hd_unpacker *numbers)
{
    uint32_t count = hd_unpack_count(numbers, 1);
    hd_rank_set *ranks = count ? hd_rank_set_new() : NULL;
    for (uint32_t i = 1; i < count; i++) {
        uint64_t first = hd_unpack_below(numbers, 1U << 31);
        uint64_t last = first + hd_unpack_below(numbers, (1U << 31) - first);
        hd_rank_set_add_range(ranks, (hd_rank_range){(int32_t)first, (int32_t)last});
    }
    return ranks;
}

/* The part that a finding shares with its related entries. */
static void pack_entry(GByteArray *numbers, const hd_finding *entry)
{
    pack_ranks(numbers, entry->ranks);
    pack_text(numbers, entry->message);
    pack_ranks(numbers, entry->waits_for);
    const hd_thread_wait *wait = &entry->thread_wait;
    hd_pack_numbers(numbers, (uint64_t[]){wait->exists, wait->waiter, wait->awaited}, 3);
    hd_pack_number(numbers, entry->stack->len);
    for (guint i = 0; i < entry->stack->len; i++) {
        const hd_named_frame *frame = &g_array_index(entry->stack, hd_named_frame, i);
        pack_text(numbers, frame->function);
        pack_text(numbers, frame->file);
        hd_pack_numbers(numbers, (uint64_t[]){frame->kind, frame->line}, 2);
    }
}

static hd_finding *unpack_entry(hd_unpacker *numbers)
{
    g_autoptr(hd_rank_set) ranks = unpack_ranks(numbers);
    g_autofree char *message = unpack_text(numbers);
    hd_finding *entry = hd_finding_new(HD_FINDING_RELATED, ranks, message, NULL);
    entry->waits_for = unpack_ranks(numbers);
    entry->thread_wait.exists = hd_unpack_number(numbers);
    entry->thread_wait.waiter = (uint32_t)hd_unpack_number(numbers);
    entry->thread_wait.awaited = (uint32_t)hd_unpack_number(numbers);
    for (uint32_t left = hd_unpack_count(numbers, 4); left > 0; left--) {
        g_autofree char *function = unpack_text(numbers), *file = unpack_text(numbers);
        hd_frame_kind kind = (hd_frame_kind)hd_unpack_below(numbers, HD_FRAME_KINDS);
        hd_named_stack_add(entry->stack, kind, function ? function : "", file,
                           (uint32_t)hd_unpack_number(numbers));
    }
    return entry;
}

static void pack_finding(GByteArray *numbers, const hd_finding *finding)
{
    pack_entry(numbers, finding);
    pack_text(numbers, hd_finding_kind_name(finding->kind));
    pack_text(numbers, hd_cause_name(finding->cause));
    pack_text(numbers, finding->cure);
    pack_text(numbers, finding->check_rule);
    uint64_t figures[] = {0, finding->count, finding->bytes, finding->step};
    memcpy(figures, &finding->saving_seconds, sizeof *figures);
    hd_pack_numbers(numbers, figures, G_N_ELEMENTS(figures));
    hd_pack_number(numbers, finding->settings->len);
    for (guint i = 0; i < finding->settings->len; i++) {
        pack_text(numbers, g_array_index(finding->settings, hd_setting, i).name);
        pack_text(numbers, g_array_index(finding->settings, hd_setting, i).value);
    }
    hd_pack_number(numbers, finding->related->len);
    for (guint i = 0; i < finding->related->len; i++)
        pack_entry(numbers, finding->related->pdata[i]);
    hd_pack_number(numbers, finding->culprit != NULL);
    if (finding->culprit)
        pack_entry(numbers, finding->culprit);
}

static hd_finding *unpack_finding(hd_unpacker *numbers)
{
    hd_finding *finding = unpack_entry(numbers);
    g_autofree char *kind = unpack_text(numbers), *cause = unpack_text(numbers);
    finding->kind = hd_finding_kind_named(kind);
    finding->cause = hd_cause_named(cause);
    numbers->failed |= finding->kind == HD_FINDING_RELATED;
    finding->cure = unpack_text(numbers);
    finding->check_rule = unpack_text(numbers);
    memcpy(&finding->saving_seconds, &(uint64_t){hd_unpack_number(numbers)}, sizeof(double));
    finding->count = hd_unpack_number(numbers);
    finding->bytes = hd_unpack_number(numbers);
    finding->step = (uint32_t)hd_unpack_number(numbers);
    for (uint32_t left = hd_unpack_count(numbers, 2); left > 0; left--) {
        g_autofree char *name = unpack_text(numbers), *value = unpack_text(numbers);
        numbers->failed |= !name || !value;
        hd_finding_add_setting(finding, name, value);
    }
    for (uint32_t left = hd_unpack_count(numbers, 1); left > 0 && !numbers->failed; left--)
        g_ptr_array_add(finding->related, unpack_entry(numbers));
    finding->culprit = hd_unpack_number(numbers) ? unpack_entry(numbers) : NULL;
    return finding;
}

GByteArray *hd_findings_pack(const GPtrArray *findings)
{
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    hd_pack_number(numbers, findings->len);
    for (guint i = 0; i < findings->len; i++)
        pack_finding(numbers, findings->pdata[i]);
    return hd_pack_finish(numbers);
}

bool hd_findings_unpack(const void *blob, size_t size, GPtrArray *findings)
{
    g_auto(hd_unpacker) numbers = hd_unpack_start(blob, size);
    for (uint32_t left = hd_unpack_count(&numbers, 1); left > 0 && !numbers.failed; left--)
        g_ptr_array_add(findings, unpack_finding(&numbers));
    return !numbers.failed;
}
