/* Input and output in a recording: the sums of each step, and each process's own rows. */
#pragma once

#include "host/io/io_profile.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

/* A process's rows are packed, on any thread, and then written. Of very many, the costliest keep
 * their files and paths, and the rest are summed. */
GByteArray *hd_io_pack_rows(const hd_io_row *rows, guint count);
void hd_io_write_process(hd_writer *writer, uint32_t step, uint32_t process, int32_t rank,
                         hd_buffer packed);
void hd_io_write_profile(hd_writer *writer, uint32_t step, const hd_io_profile *profile);

typedef enum {
    HD_IO_WITHOUT_FILES, /* families and sites are all that the summary and the rules need */
    HD_IO_WITH_FILES
} hd_io_detail;

/* Of a recording that shows one step. With `ranks` NULL it reads only the sums. */
hd_io_profile *hd_io_read_profile(hd_recording *step, const hd_rank_set *ranks, hd_io_detail detail,
                                  GError **error);
