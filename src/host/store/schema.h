/* The recording's SQLite schema. A change that an older heddle could misread needs a new version,
 * a step in migration/ that opens the older ones, and a sample in tests/recording/formats. */
#pragma once

#define HD_FORMAT_VERSION 2
#define HD_APPLICATION_ID 0x4844444c /* "HDDL" */

extern const char hd_schema_tables[];
extern const char hd_schema_views[];
