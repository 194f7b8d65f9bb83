/* The parts of a plan for starting a program that differ by system. Each system's folder has its
 * own. Both are called between fork and exec. */
#pragma once

void hd_end_with_parent(void);
void hd_fix_addresses(void);
