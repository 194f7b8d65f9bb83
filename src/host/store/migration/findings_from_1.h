/* Format 1 kept findings as rows, and the hang watch's verdict as JSON. Causes, and who waits for
 * whom, stood only in the messages, so this one file reads those sentences. */
#pragma once

#include "host/model/finding.h"
#include "host/store/database.h"

/* Fills the table `findings` in memory. False if the file is damaged. */
bool hd_migrate_findings_from_1(sqlite3 *database);

/* The verdict in a run's folder, or NULL. `error` is set only if one exists and cannot be read. */
hd_finding *hd_migrate_verdict_from_1(const char *folder, GError **error);
