/* heddle defines names of MPI, libgomp, oneTBB and CUPTI in every process. This keeps them from
 * fooling a program that asks, with a weak reference or with dlsym, whether it has such a function.
 */
#pragma once

#include <stdbool.h>

/* These two may run before libc's string functions work. */
bool hd_is_mpi_name(const char *name);
bool hd_is_borrowed_name(const char *name);

/* Sets to NULL each weak reference of the loaded modules to a wanted name that only heddle defines.
 * `scope` is from hd_definition_for(), or RTLD_NEXT. The like is done by itself as libraries are
 * loaded, except in a program that is built for gprof. */
void hd_clear_weak_references(bool (*is_wanted)(const char *name), void *scope);

typedef struct {
    void *handle;
    const char *name;
    const void *caller;
    void *(*real_dlsym)(void *handle, const char *name);
} hd_dlsym_question;

typedef struct hd_dlsym_answerer {
    void *(*answer)(const hd_dlsym_question *question); /* NULL leaves it to the others */
    const struct hd_dlsym_answerer *next;
    bool is_added;
} hd_dlsym_answerer;

/* From now on `answerer`, which must be static, may answer in dlsym's place. */
void hd_dlsym_add_answerer(hd_dlsym_answerer *answerer);

/* What the exported dlsym does: it returns `answer`, unless `jump` is set. It then jumps there, so
 * that libc still sees the caller, on which RTLD_NEXT depends. */
typedef struct {
    void *answer;
    void *jump;
} hd_dlsym_verdict;

hd_dlsym_verdict hd_before_dlsym(void *handle, const char *name, const void *caller);
