/* The recording's table `hosts`: a row for each host of each step. Its blob is a survey, and then
 * the processes one after another, so that the merge can append each as it comes. */
#pragma once

#include "host/placement/host.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

/* These two append to a list of packed numbers. The second packs all processes that `host` has,
 * and gives its neighbours to the last. */
void hd_pack_survey(GByteArray *numbers, const hd_host *host);
void hd_pack_processes(GByteArray *numbers, const hd_host *host);

/* `survey` may be empty. A host none of whose threads was surveyed gets no row. */
void hd_host_write(hd_writer *writer, uint32_t step, const char *name, const GByteArray *survey,
                   const GByteArray *processes);

typedef enum {
    HD_ALL_HOSTS,
    HD_SUSPECT_HOSTS, /* those that hd_host_is_suspect chose, which spares reading a healthy job */
} hd_host_choice;

/* Visits the hosts of a recording of one step, by their first ranks. `count` receives the number
 * of all its hosts. */
typedef void hd_host_visitor(const hd_host *host, void *context);
bool hd_each_host(hd_recording *step, hd_host_choice choice, hd_host_visitor *visit, void *context,
                  uint32_t *count, GError **error);
