/* Values as people type them: any letter case, spaces around and before a unit.
 * `what` names the value in the message, such as "--from". Outputs are set only on success. */
#pragma once

#include "host/util/error.h"

#include <stdint.h>

/* "30s", "2m", "1.5 h", "250ms", "1m30s"; a bare number is seconds. */
bool hd_parse_duration(const char *what, const char *text, uint64_t *nanoseconds, GError **error);

/* "500", "500Hz", "2k", "1.5 kHz". */
bool hd_parse_rate(const char *what, const char *text, uint32_t *hertz, GError **error);

bool hd_parse_integer(const char *what, const char *text, int64_t minimum, int64_t maximum,
                      int64_t *value, GError **error);

/* The position of `text` among `choices`, which are joined by '|'. */
bool hd_parse_choice(const char *what, const char *text, const char *choices, int *position,
                     GError **error);

/* "1", "yes", "true", "on" and their opposites; empty is false. */
bool hd_parse_flag(const char *what, const char *text, bool *value, GError **error);

/* "5", "2.5%": a part of 1. */
bool hd_parse_percent(const char *what, const char *text, double *share, GError **error);

/* Words joined by spaces, each quoted if a shell would need that. To be freed. */
char *hd_shell_words(char *const *words);
