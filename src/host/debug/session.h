/* A gdb on each chosen rank of a job, and the ranks that commands go to. */
#pragma once

#include "host/debug/gdb/gdb.h"
#include "host/debug/target.h"

typedef struct {
    hd_debug_target *target;
    GPtrArray *gdbs; /* hd_gdb, by ascending rank */
    hd_rank_set *selected;
    bool told_about_build;
    guint check_timer;
} hd_session;

#define HD_GDB_AT(gdbs, i) ((hd_gdb *)g_ptr_array_index(gdbs, i))

hd_session *hd_session_new(hd_debug_target *target);
void hd_session_free(hd_session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_session, hd_session_free)

/* Turns each death that a gdb has missed into news. It also runs by itself, once a second. */
void hd_session_check_ranks(hd_session *session);

/* Those that are attached and, unless `within` is NULL, in that set. The array owns nothing. */
GPtrArray *hd_session_gdbs(const hd_session *session, const hd_rank_set *within);
hd_rank_set *hd_ranks_of(const GPtrArray *gdbs);
bool hd_any_is_busy(const GPtrArray *gdbs);
void hd_interrupt_busy(const GPtrArray *gdbs);

/* Handles events for a moment, and shows the job's output. */
void hd_session_step(hd_session *session);

/* Waits until none of `gdbs` is busy, passing Ctrl-C on to them. */
void hd_session_await(hd_session *session, const GPtrArray *gdbs);
