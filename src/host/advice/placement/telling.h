/* What the rules of placement share: their words, and the making of a finding. */
#pragma once

#include "host/advice/rule.h"
#include "host/util/figures.h"

/* "4 ranks", "2 threads", or "8 threads of 2 ranks". */
hd_figure hd_threads_words(const hd_evidence *evidence);

/* "processor 0", "processors 0-3", or "12 processors" where the list would be long. */
hd_figure hd_processors_words(const hd_processor_mask *processors);

/* "They waited for a processor for 48% of their time." To be freed. */
char *hd_waited_words(const hd_evidence *evidence);

/* The launcher's words that give each rank `cores` cores of its own, to be freed. NULL without a
 * launcher that heddle knows. */
char *hd_binding_words(hd_launcher_kind launcher, uint32_t cores);

/* Sets the variable of each kind of pool in `pools` for that many threads in a process. False if
 * none has one. */
bool hd_size_pools(hd_finding *finding, unsigned pools, uint32_t threads);

/* Gives the finding its two lines of evidence, and its cure and
 * settings. Returns the start of the sentence about the saving, such as "Spreading them". */
typedef const char *hd_placement_describer(const hd_facts *facts, const hd_evidence *evidence,
                                           hd_finding *finding);

/* Adds a finding if the job has that fault, and claims the waits that the fault explains. */
void hd_tell_placement(const hd_facts *facts, hd_advice *advice, hd_misplacement_kind kind,
                       hd_cause cause, hd_placement_describer *describe);
