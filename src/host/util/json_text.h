/* Users' text as JSON, which takes only valid UTF-8. */
#pragma once

#include <jansson.h>

/* Any bytes as a string, with U+FFFD for invalid UTF-8; null for NULL. */
json_t *hd_json_text(const char *text);

json_t *hd_json_texts(char *const *texts);
