/* The recording's table `losses`: for each step and kind of loss, its total and where it arose. */
#pragma once

#include "host/blame/losses.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

void hd_losses_write(hd_writer *writer, uint32_t step, const hd_losses *losses);

/* These read from a recording of one step. The second adds a loss's `costs` and `by_rank`, which
 * grow with the job. */
bool hd_losses_read_totals(hd_recording *step, hd_losses *losses, GError **error);
bool hd_loss_read_places(hd_recording *step, hd_loss_kind kind, hd_loss *loss, GError **error);
