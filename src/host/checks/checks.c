#include "host/checks/checks.h"

#include "host/store/steps.h"

void hd_check_summary_write(hd_writer *writer, uint32_t step, hd_check_summary summary)
{
    HD_WRITE_ROW(writer, "checks", HD_INT(summary.ran), HD_INT(summary.suppressed), HD_INT(step));
}

static bool read_row(sqlite3_stmt *row, void *context)
{
    hd_check_summary *summary = context;
    summary->ran |= (unsigned)hd_column_count(row, 0);
    summary->suppressed += hd_column_count(row, 1);
    return true;
}

hd_check_summary hd_check_summary_read(hd_recording *recording)
{
    hd_check_summary summary = {0};
    hd_each_row_of_steps(recording, "SELECT ran, suppressed FROM checks WHERE" HD_IN_STEPS,
                         read_row, &summary);
    return summary;
}
