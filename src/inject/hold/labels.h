/* Labels a rank's output, whatever the launcher. Called before main. */
#pragma once

/* Puts a process between this one's stdout and stderr and the launcher, which starts each line
 * with "[rank] ". It is no child of this one, and ends when the streams do. */
void hd_label_output(int rank);
