/* What all ranks have sent, received and posted: tells whether an operation can finish with no
 * further call by anyone. */
#pragma once

#include "host/model/process_snapshot.h"

typedef struct hd_message_book hd_message_book;

/* `ranks` holds each rank's snapshot, or NULL, at its number. It must outlive the book. */
hd_message_book *hd_message_book_new(const GPtrArray *ranks);
void hd_message_book_free(hd_message_book *book);

typedef enum {
    HD_MATCH_FOUND,   /* it has a partner, so it is finished or on its way */
    HD_MATCH_MISSING, /* it has none, and cannot have finished */
    HD_MATCH_UNSURE,  /* it has none now, but may have finished */
} hd_match;

/* Of a send or receive of `rank`. */
hd_match hd_message_book_match(const hd_message_book *book, int32_t rank,
                               const hd_operation_record *operation);

/* For a receive with no match: the tag of a message from its source that nobody has taken. */
bool hd_message_book_other_tag(const hd_message_book *book, int32_t rank,
                               const hd_operation_record *receive, int32_t *tag);
