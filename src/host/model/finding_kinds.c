#include "host/model/finding_kinds.h"

#include <glib.h>

#define KIND_NAME(id, name, gravity) name,
static const char *const kind_names[] = {NULL, HD_FINDING_KINDS(KIND_NAME)};
#define CAUSE_NAME(id, name) name,
static const char *const cause_names[] = {NULL, HD_CAUSES(CAUSE_NAME)};

const char *hd_finding_kind_name(hd_finding_kind kind)
{
    return kind_names[kind];
}

const char *hd_cause_name(hd_cause cause)
{
    return cause_names[cause];
}

static int index_of(const char *name, const char *const *names, int count)
{
    while (--count > 0 && g_strcmp0(name, names[count]) != 0)
        continue;
    return count;
}

hd_finding_kind hd_finding_kind_named(const char *name)
{
    return (hd_finding_kind)index_of(name, kind_names, HD_FINDING_KIND_COUNT);
}

hd_cause hd_cause_named(const char *name)
{
    return (hd_cause)index_of(name, cause_names, HD_CAUSE_COUNT);
}

hd_gravity hd_gravity_of(hd_finding_kind kind)
{
#define GRAVITY(id, name, gravity) [HD_FINDING_##id] = HD_GRAVITY_##gravity,
    static const hd_gravity gravities[] = {HD_FINDING_KINDS(GRAVITY)};
    return gravities[kind];
}

hd_finding_kind hd_finding_kind_of_fault(hd_fault_kind fault)
{
#define KIND(id) HD_FINDING_##id,
    static const hd_finding_kind kinds[] = {HD_FAULT_KINDS(KIND)};
    return kinds[fault];
}

const char *hd_usual_cure(hd_finding_kind kind, hd_cause cause)
{
    static const char *const by_cause[HD_CAUSE_COUNT] = {
        [HD_CAUSE_STACK_OVERFLOW] =
            ("Bound the recursion, or move large arrays to the heap. Or raise the limit, with "
             "`ulimit -s` for the first thread and OMP_STACKSIZE for those of OpenMP."),
        [HD_CAUSE_OUT_OF_MEMORY] =
            "Check the size that was asked for, or give the job more memory.",
        [HD_CAUSE_EXCEPTION] = "Remove the reason for the exception, or catch it.",
        [HD_CAUSE_EARLY_EXIT] =
            "Call MPI_Finalize before exiting, or end the whole job with MPI_Abort.",
        [HD_CAUSE_MPI_ERROR] = "Run again with `--check mpi` to learn what is wrong with the call.",
        [HD_CAUSE_STUCK] = "Run again with `--hang-after 1m`, which says what each rank waits for.",
        [HD_CAUSE_DEAD_PROCESS] = "Find out why the awaited process ended.",
        [HD_CAUSE_OWN_LOCK] = "Unlock the mutex before locking it again, or make it recursive."};
    static const char *const by_kind[HD_FINDING_KIND_COUNT] = {
        [HD_FINDING_HEAP_MISUSE] = "Free each block once, with the function that matches its "
                                   "allocation. Use only bytes that are allocated, and write "
                                   "them before they are read.",
        [HD_FINDING_HANDLE_MISUSE] = "Use an MPI object only while it is valid, and leave a buffer "
                                     "alone until its operation is complete.",
        [HD_FINDING_MUTEX_MISUSE] = "Pair each lock with one unlock by the same thread, and hold a "
                                    "condition's mutex exactly once while waiting on it.",
        [HD_FINDING_LOCK_ORDER] = "Take these locks in the same order everywhere.",
        [HD_FINDING_LEAK] = "Free the memory when it is no longer needed.",
        [HD_FINDING_HANDLE_LEAK] = "Free the object, or complete the request, before MPI ends."};
    return by_cause[cause] ? by_cause[cause] : by_kind[kind];
}
