/* Signal-safe. */
#include "inject/threads/account.h"

#include "core/base/hash.h"
#include "inject/sample/sampler.h"

/* Each claim also draws this fraction of the balance, since claims only estimate the waits. */
#define ARREARS_DIVISOR 16
#define MEMORY_NS (100 * HD_MILLISECOND)
#define PATIENCE_TICKS 64

static void remember(hd_account *account, uint64_t drawn_ns, hd_thread *thread, hd_place place)
{
    uint64_t lately_ns = HD_MIN(account->drawn_lately_ns, MEMORY_NS) + drawn_ns;
    account->drawn_lately_ns = lately_ns;
    account->quiet_ticks = 0;
    if (hd_hash_pair(lately_ns, thread->record->samples) % lately_ns >= drawn_ns)
        return;
    account->paths = (uint64_t)place.path << 32 | place.physical;
    account->state = place.state;
    account->thread = thread;
}

uint64_t hd_account_draw(hd_account *account, uint64_t claim_ns, hd_thread *thread, hd_place place)
{
    uint64_t owed_ns = account->owed_ns, drawn_ns;
    do {
        drawn_ns = claim_ns ? HD_MIN(owed_ns, claim_ns + owed_ns / ARREARS_DIVISOR) : 0;
        if (drawn_ns == 0)
            return 0;
    } while (!atomic_compare_exchange_weak(&account->owed_ns, &owed_ns, owed_ns - drawn_ns));
    remember(account, drawn_ns, thread, place);
    return drawn_ns;
}

void hd_account_settle(hd_account *account, const hd_account *model, hd_node_id (*unknown)(void),
                       bool final)
{
    if (account->owed_ns == 0 || (!final && ++account->quiet_ticks < PATIENCE_TICKS))
        return;
    hd_thread *thread = model->thread;
    uint64_t paths = model->paths;
    hd_place place = {(hd_node_id)(paths >> 32), (hd_node_id)paths, model->state};
    if (!thread) {
        thread = hd_thread_at(0);
        place.path = place.physical = unknown();
    }
    if (!(final ? hd_thread_lock(thread) : hd_thread_try_lock(thread)))
        return;
    account->quiet_ticks = 0;
    hd_sampler_charge(
        thread, (hd_charge){.place = place, .idle_ns = atomic_exchange(&account->owed_ns, 0)});
    hd_thread_unlock(thread);
}
