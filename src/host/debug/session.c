#include "host/debug/session.h"

#define STEP_MS 50
#define CHECK_INTERVAL_MS 1000

static gboolean check_ranks(void *data)
{
    const hd_session *session = data;
    for (guint i = 0; i < session->gdbs->len; i++)
        hd_gdb_check_rank(HD_GDB_AT(session->gdbs, i));
    return G_SOURCE_CONTINUE;
}

hd_session *hd_session_new(hd_debug_target *target)
{
    hd_session *session = g_new(hd_session, 1);
    *session = (hd_session){.target = target,
                            .gdbs = g_ptr_array_new_with_free_func((GDestroyNotify)hd_gdb_free),
                            .selected = hd_rank_set_new(),
                            .check_timer = g_timeout_add(CHECK_INTERVAL_MS, check_ranks, session)};
    return session;
}

void hd_session_free(hd_session *session)
{
    g_source_remove(session->check_timer);
    g_ptr_array_unref(session->gdbs);
    g_array_unref(session->selected);
    g_free(session);
}

GPtrArray *hd_session_gdbs(const hd_session *session, const hd_rank_set *within)
{
    GPtrArray *gdbs = g_ptr_array_new();
    for (guint i = 0; i < session->gdbs->len; i++) {
        hd_gdb *gdb = HD_GDB_AT(session->gdbs, i);
        if (gdb->attached && (!within || hd_rank_set_contains(within, gdb->rank)))
            g_ptr_array_add(gdbs, gdb);
    }
    return gdbs;
}

hd_rank_set *hd_ranks_of(const GPtrArray *gdbs)
{
    hd_rank_set *ranks = hd_rank_set_new();
    for (guint i = 0; i < gdbs->len; i++)
        hd_rank_set_add(ranks, HD_GDB_AT(gdbs, i)->rank);
    return ranks;
}

bool hd_any_is_busy(const GPtrArray *gdbs)
{
    for (guint i = 0; i < gdbs->len; i++) {
        if (HD_GDB_AT(gdbs, i)->busy)
            return true;
    }
    return false;
}

void hd_session_step(hd_session *session)
{
    hd_handle_events(STEP_MS);
    hd_debug_target_show_output(session->target);
}

void hd_interrupt_busy(const GPtrArray *gdbs)
{
    for (guint i = 0; i < gdbs->len; i++) {
        if (HD_GDB_AT(gdbs, i)->busy)
            hd_gdb_interrupt(HD_GDB_AT(gdbs, i));
    }
}

void hd_session_await(hd_session *session, const GPtrArray *gdbs)
{
    while (hd_any_is_busy(gdbs) && session->target->end_status < 0) {
        hd_session_step(session);
        if (session->target->interrupted)
            hd_interrupt_busy(gdbs);
        session->target->interrupted = false;
    }
}

void hd_session_check_ranks(hd_session *session)
{
    check_ranks(session);
    g_autoptr(GPtrArray) dead = g_ptr_array_new();
    for (guint i = 0; i < session->gdbs->len; i++) {
        if (HD_GDB_AT(session->gdbs, i)->missed_death)
            g_ptr_array_add(dead, HD_GDB_AT(session->gdbs, i));
    }
    hd_session_await(session, dead);
}
