/* CUPTI serves one client, so heddle gives it up as soon as the program reaches for it: by a call
 * of one of the functions with which a client starts, or by looking one up. */
#pragma once

#include <stdbool.h>

/* For the start of a process. */
void hd_cupti_watch_lookups(void);

/* False if the program came first. Otherwise it now waits for hd_cupti_settle. */
bool hd_cupti_claim(void);

/* `let_go` runs once, before the program's first such call. NULL says that heddle holds nothing, as
 * in the child of a fork. */
void hd_cupti_settle(void (*let_go)(void));
