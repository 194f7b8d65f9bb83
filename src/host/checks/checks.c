#include "host/checks/checks.h"

#include "host/store/steps.h"

void hd_check_summary_write(hd_writer *writer, uint32_t step, hd_check_summary summary)
{
    HD_WRITE_ROW(writer, "checks", HD_INT(summary.ran), HD_INT(summary.suppressed), HD_INT(step));
}

hd_check_summary hd_check_summary_read(hd_recording *recording)
{
    hd_check_summary summary = {0};
    g_auto(hd_rows) rows =
        hd_rows_of_steps(recording, "SELECT ran, suppressed FROM checks WHERE" HD_IN_STEPS);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        summary.ran |= (unsigned)hd_column_count(row, 0);
        summary.suppressed += hd_column_count(row, 1);
    }
    return summary;
}
