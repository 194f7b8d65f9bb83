#include "host/blame/stored_losses.h"

#include "core/base/attributes.h"
#include "host/store/packing.h"
#include "host/store/steps.h"

/* The ranks' shares are only compared, so microseconds will do, and they take less room. */
static GByteArray *pack_places(const hd_loss *loss)
{
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    hd_pack_number(numbers, loss->costs->len);
    for (guint i = 0; i < loss->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(loss->costs, i);
        hd_pack_numbers(numbers, (uint64_t[]){cost->path, cost->idle_ns}, 2);
    }
    const hd_rank_loss *parts = (const hd_rank_loss *)loss->by_rank->data;
    hd_pack_number(numbers, loss->by_rank->len);
    for (guint i = 0; i < loss->by_rank->len; i++) {
        hd_pack_number(numbers, (uint32_t)(parts[i].rank - (i ? parts[i - 1].rank : 0)));
        hd_pack_number(numbers, parts[i].path);
    }
    for (guint i = 0; i < loss->by_rank->len; i++)
        hd_pack_number(numbers, (uint64_t)(MIN(parts[i].ns, 0x1p63) / HD_MICROSECOND));
    return hd_pack_finish(numbers);
}

static bool unpack_places(hd_unpacker *numbers, const hd_job *job, hd_loss *loss)
{
    for (uint32_t left = hd_unpack_count(numbers, 2); left > 0; left--) {
        hd_cost cost = {.path = (hd_id)hd_unpack_below(numbers, job->paths->paths->len)};
        cost.idle_ns = hd_unpack_number(numbers);
        hd_costs_append(loss->costs, &cost);
    }
    uint32_t count = hd_unpack_count(numbers, 3);
    hd_rank_loss *parts = (hd_rank_loss *)g_array_set_size(loss->by_rank, count)->data;
    int32_t rank = 0;
    for (uint32_t i = 0; i < count; i++) {
        parts[i].rank = rank += (int32_t)hd_unpack_below(numbers, (uint64_t)(job->ranks - rank));
        parts[i].path = (hd_id)hd_unpack_below(numbers, job->paths->paths->len);
    }
    for (uint32_t i = 0; i < count; i++)
        parts[i].ns = (double)hd_unpack_number(numbers) * HD_MICROSECOND;
    return !numbers->failed;
}

void hd_losses_write(hd_writer *writer, uint32_t step, const hd_losses *losses)
{
    for (hd_loss_kind kind = 0; kind < HD_LOSS_LISTS; kind++) {
        const hd_loss *loss = &losses->kinds[kind];
        if (loss->total_ns <= 0)
            continue;
        g_autoptr(GByteArray) places = pack_places(loss);
        HD_WRITE_ROW(writer, "losses", HD_INT(step), HD_INT(kind), HD_REAL(loss->total_ns),
                     HD_REAL(loss->certain_ns), HD_BLOB(places->data, places->len));
    }
}

bool hd_losses_read_totals(hd_recording *step, hd_losses *losses, GError **error)
{
    g_auto(hd_rows) rows =
        hd_rows_of_steps(step, "SELECT kind, total_ns, certain_ns FROM losses WHERE" HD_IN_STEPS);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        uint64_t kind = hd_column_count(row, 0);
        if (kind >= HD_LOSS_LISTS)
            return hd_database_damaged(step->path, error);
        losses->kinds[kind].total_ns = sqlite3_column_double(row, 1);
        losses->kinds[kind].certain_ns = sqlite3_column_double(row, 2);
    }
    return !rows.failed || hd_database_damaged(step->path, error);
}

bool hd_loss_read_places(hd_recording *step, hd_loss_kind kind, hd_loss *loss, GError **error)
{
    g_autoptr(sqlite3_stmt) row =
        hd_find_row(step->database, "SELECT places FROM losses WHERE step = ? AND kind = ?",
                    hd_recording_only_step(step), kind);
    if (!row)
        return hd_database_damaged(step->path, error);
    g_auto(hd_unpacker) numbers = hd_column_numbers(row, 0);
    return unpack_places(&numbers, step->job, loss) || hd_database_damaged(step->path, error);
}
