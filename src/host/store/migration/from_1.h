/* Makes a recording of format 1 read like one of today. The file stays as it is. */
#pragma once

#include "host/store/database.h"

/* Does nothing for a later format. False if the file is damaged. */
bool hd_migrate_from_1(sqlite3 *database);
