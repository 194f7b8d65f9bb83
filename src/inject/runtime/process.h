/* What services use of the process's live segment.
 * Signal-safe. All but the first three functions need hd_process_is_measured(). */
#pragma once

#include "core/format/profile.h"
#include "core/job/live.h"
#include "core/tally/tree.h"

/* False in launchers and shells, outside `heddle run`, and where heddle has turned itself off. */
bool hd_process_is_measured(void);

/* Also false in the child of a vfork or a bare clone, which sees its parent's memory but is
 * another process. Costs a system call. */
bool hd_process_owns_segment(void);

/* While paused, nothing is charged. hd_sampler_set_paused changes it. */
extern _Atomic bool hd_process_paused;

hd_segment_header *hd_process_header(void);
hd_segment *hd_process_segment(void);
hd_tree *hd_process_tree(void);
hd_mailbox *hd_process_mailbox(void);

/* The time since the process started, which is how the segment counts it. */
uint64_t hd_process_elapsed_ns(void);

hd_text_id hd_process_text(const char *text);

/* For the name of a region. Past their limit it gives 0 and a notice. */
hd_text_id hd_process_label(const char *text);

/* A frame of a kind that is known by its name alone. */
hd_frame hd_process_named_frame(hd_frame_kind kind, const char *name);

/* An interpreter's frame. Equal arguments give the same frame; 0 when there is no room. */
hd_frame hd_process_source_frame(hd_frame_kind kind, const char *name, const char *file,
                                 uint32_t line);

/* The frame for an address inside an instruction, with its module described in the segment. */
hd_frame hd_process_frame_at(uintptr_t address);

/* Does the same for a frame that the walker made. */
void hd_process_describe_module(hd_frame frame);
bool hd_process_has_described(uint32_t module);

/* Tells the user, once for the whole job, what heddle could not do and how to cure it. It appears
 * in the summary, never on the program's own streams. The text is the parts, joined. */
#define HD_NOTICE(...) hd_process_notice((const char *const[]){__VA_ARGS__, NULL})
void hd_process_notice(const char *const *parts);

/* Words for the errors that heddle's own files can meet. */
const char *hd_error_words(int negative_error);

/* The process's one record of a kind, made on first use and again after a fork. `table` is static,
 * and starts as zeroes. NULL when out of memory. */
void *hd_process_record(hd_table *table, uint32_t kind, uint32_t size);

/* Notes which processes beside this one have been killed, and saves their segments. */
void hd_process_sweep(void);

/* See hd_live_each_mailbox. */
void hd_process_each_neighbour(hd_mailbox_visitor *visit, void *context);

/* For the runtime itself; not signal-safe. */

/* Makes a new segment for this process. `identity` is the start of its header, and `live_folder`
 * must last. */
bool hd_process_open(const hd_segment_header *identity, const char *live_folder);

/* In the child of a fork: lets go of the parent's segment. Stale pointers into it stay harmless. */
void hd_process_disown(void);

/* For good. Threads that are in heddle's code go on using the segment's memory. */
void hd_process_abandon(void);

/* Removes the segment's file. The process goes on using the memory. */
void hd_process_unlink(void);
