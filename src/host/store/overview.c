#include "host/store/overview.h"

#include "host/store/packing.h"
#include "host/store/steps.h"

void hd_overview_write_spread(hd_writer *writer, uint32_t step, hd_id path, const hd_spread *spread)
{
    HD_WRITE_ROW(writer, "spreads", HD_INT(path), HD_INT(spread->min), HD_INT(spread->max),
                 HD_INT(spread->sum), HD_INT(spread->min_rank), HD_INT(spread->max_rank),
                 HD_INT(spread->ranks), HD_INT(step));
}

void hd_overview_write_band(hd_writer *writer, uint32_t step, uint32_t band,
                            const uint64_t *state_ns)
{
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    hd_pack_numbers(numbers, state_ns, HD_OVERVIEW_ROW_SIZE);
    g_autoptr(GByteArray) blob = hd_pack_finish(numbers);
    HD_WRITE_ROW(writer, "bands", HD_INT(band), HD_BLOB(blob->data, blob->len), HD_INT(step));
}

bool hd_overview_read_spread(hd_recording *recording, hd_id path, hd_spread *spread)
{
    g_autoptr(sqlite3_stmt) row =
        hd_find_row(recording->database,
                    "SELECT min_ns, max_ns, sum_ns, min_rank, max_rank, ranks FROM spreads"
                    " WHERE path = ? AND step = ?",
                    path, hd_recording_only_step(recording));
    if (row)
        *spread = (hd_spread){hd_column_count(row, 0),    hd_column_count(row, 1),
                              hd_column_count(row, 2),    sqlite3_column_int(row, 3),
                              sqlite3_column_int(row, 4), (uint32_t)hd_column_count(row, 5)};
    return row != NULL;
}

bool hd_overview_read_band(hd_recording *recording, uint32_t band, uint64_t *state_ns)
{
    g_autoptr(sqlite3_stmt) row =
        hd_find_row(recording->database, "SELECT timeline FROM bands WHERE band = ? AND step = ?",
                    band, hd_recording_only_step(recording));
    if (!row)
        return false;
    g_auto(hd_unpacker) numbers = hd_column_numbers(row, 0);
    for (size_t i = 0; i < HD_OVERVIEW_ROW_SIZE; i++)
        state_ns[i] = hd_unpack_number(&numbers);
    return !numbers.failed;
}
