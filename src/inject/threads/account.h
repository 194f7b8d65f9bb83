/* Idleness that has been seen and not yet blamed. Signal-safe, from any thread.
 * Waiting threads' samples pay in and culprits' samples draw out, so the two sums agree. */
#pragma once

#include "inject/runtime/service.h"

typedef struct {
    _Atomic uint64_t owed_ns;
    _Atomic uint64_t drawn_lately_ns;
    _Atomic uint32_t quiet_ticks;
    /* One of the recent culprits, which gets what is left over. */
    hd_thread *_Atomic thread;
    _Atomic uint64_t paths;
    _Atomic hd_state state;
} hd_account;

/* A sample of `thread` at `place` seems to have cost others `claim_ns`. Returns its blame. */
uint64_t hd_account_draw(hd_account *account, uint64_t claim_ns, hd_thread *thread, hd_place place);

/* Blames what is left on a recent culprit of `model`, or else on `unknown`. Unless `final`, it does
 * so only when several calls in a row have found that nobody draws. */
void hd_account_settle(hd_account *account, const hd_account *model, hd_node_id (*unknown)(void),
                       bool final);
