/* The search, at exit, for blocks that nothing points to. */
#pragma once

/* Records the leaks and what is still reachable. Blocks are not followed afterwards. */
void hd_leaks_search(void);
