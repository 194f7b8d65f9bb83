/* Signal-safe. */
#include "inject/runtime/checkpointer.h"

#include "core/base/hash.h"
#include "core/job/checkpoint.h"
#include "core/os/clock.h"
#include "core/os/signal_facts.h"
#include "core/os/task.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#define CHORES_INTERVAL_NS HD_SECOND
#define FIRST_CHECKPOINT_NS (1500 * HD_MILLISECOND)
#define RANKS_HEAD_START 10
#define YOUNG_INTERVAL_FACTOR 3
#define ENDING_PATIENCE_MS 1000

typedef enum {
    RUNNING,
    ENDING,
    ENDED
} stage;

static struct {
    uint64_t interval_ns, checkpoint_due_ns, chores_due_ns;
    _Atomic uint32_t checkpoints;
    _Atomic stage stage;
    _Atomic bool has_spent_bytes;
} checkpointer;

/* A young process writes more often, so that other hosts soon have something to show. The intervals
 * are spread out, so that the ranks of a large job do not all write at once. */
static uint64_t jittered_interval_ns(uint64_t elapsed_ns)
{
    uint64_t longest_ns = HD_MIN(HD_MAX(YOUNG_INTERVAL_FACTOR * elapsed_ns, FIRST_CHECKPOINT_NS),
                                 checkpointer.interval_ns);
    uint64_t draw = hd_hash_pair(hd_process_header()->start_epoch_ns, checkpointer.checkpoints);
    return longest_ns - draw % (longest_ns / 3 + 1);
}

void hd_checkpointer_start(uint64_t checkpoint_interval_ns)
{
    checkpointer.interval_ns = checkpoint_interval_ns;
    checkpointer.checkpoints = 0;
    checkpointer.has_spent_bytes = false;
    /* A rank may be on a host with no heddle. If it is killed early, only a checkpoint tells the
     * merge where its live data lies. */
    checkpointer.checkpoint_due_ns =
        jittered_interval_ns(0) / (hd_process_header()->rank == HD_NO_RANK ? 1 : RANKS_HEAD_START);
    checkpointer.chores_due_ns = 0;
    checkpointer.stage = RUNNING;
}

static bool write_checkpoint(hd_checkpoint_slot slot)
{
    return hd_checkpoint_write(hd_process_header(), slot) == 0;
}

/* A failed write gives its turn back, so that the other slot stays whole. */
static void write_in_turn(void)
{
    if (!write_checkpoint(checkpointer.checkpoints++ % 2 ? HD_SLOT_ODD : HD_SLOT_EVEN))
        checkpointer.checkpoints--;
}

void hd_checkpointer_save(void)
{
    if (checkpointer.stage != RUNNING)
        return;
    if (hd_thread_self)
        checkpointer.has_spent_bytes = true;
    hd_process_header()->alive_ns = hd_process_elapsed_ns();
    write_in_turn();
}

bool hd_checkpointer_has_spent_bytes(void)
{
    return checkpointer.has_spent_bytes;
}

void hd_checkpointer_amend(void)
{
    if (checkpointer.stage == ENDED && hd_process_owns_segment())
        write_checkpoint(HD_SLOT_SALVAGED);
}

void hd_checkpointer_tick(uint64_t elapsed_ns)
{
    if (checkpointer.stage != RUNNING)
        return;
    hd_segment_header *header = hd_process_header();
    /* A checkpoint that answered a snapshot request in this same tick has a later time already. */
    header->alive_ns = HD_MAX(header->alive_ns, elapsed_ns);
    if (elapsed_ns >= checkpointer.chores_due_ns) {
        header->resident_bytes = hd_os_resident_bytes();
        /* On a host where no `heddle` command runs, nobody else clears up after killed jobs. */
        if (checkpointer.chores_due_ns > 0 && checkpointer.chores_due_ns < 2 * CHORES_INTERVAL_NS)
            hd_process_sweep();
        checkpointer.chores_due_ns = elapsed_ns + CHORES_INTERVAL_NS;
    }
    if (elapsed_ns >= checkpointer.checkpoint_due_ns) {
        write_in_turn();
        checkpointer.checkpoint_due_ns = elapsed_ns + jittered_interval_ns(elapsed_ns);
    }
}

/* Returns how many samples the process has. */
static uint64_t settle_threads(void)
{
    uint64_t samples = 0;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        if (!thread || !hd_thread_lock(thread))
            continue;
        if (thread->phase == HD_THREAD_RUNNING)
            HD_SERVICES_CALL(thread_settle, thread);
        samples += thread->record->samples;
        hd_thread_unlock(thread);
    }
    return samples;
}

void hd_checkpointer_end(hd_ending ending, int signal)
{
    if (!hd_process_owns_segment())
        return;
    if (ending != HD_ENDING_SIGNAL)
        HD_SERVICES_CALL(process_leave, ending);
    stage expected = RUNNING;
    if (!atomic_compare_exchange_strong(&checkpointer.stage, &expected, ENDING)) {
        for (int waited = 0; checkpointer.stage == ENDING && waited < ENDING_PATIENCE_MS; waited++)
            hd_os_sleep(HD_MILLISECOND);
        return;
    }
    uint64_t samples = settle_threads();
    HD_SERVICES_CALL(process_end, ending);
    hd_segment_header *header = hd_process_header();
    header->alive_ns = hd_process_elapsed_ns();
    header->ending = ending;
    header->ending_signal = hd_signal_recorded(signal);
    /* The moment between a fork and its exec is not worth a process in the recording. */
    bool is_empty = ending == HD_ENDING_EXEC && samples == 0 && header->alive_ns < HD_SECOND / 10;
    /* The segment stays if the write fails, for the merge to read, and if the exec may yet fail. */
    if (is_empty || (write_checkpoint(HD_SLOT_FINAL) && ending != HD_ENDING_EXEC))
        hd_process_unlink();
    checkpointer.stage = ENDED;
}

bool hd_checkpointer_is_ending(void)
{
    return checkpointer.stage != RUNNING;
}

void hd_checkpointer_go_on(void)
{
    if (!hd_process_owns_segment())
        return;
    hd_process_header()->ending = HD_ENDING_UNSEEN;
    hd_process_header()->ending_signal = 0;
    checkpointer.stage = RUNNING;
}
