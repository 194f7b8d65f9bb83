#include "inject/mpi/entry/tail_calls.h"

#include "core/base/hash.h"

#include <stdatomic.h>

#define CACHED_SITES 1024

/* `check` is the key xor the answer, so that a torn entry matches nothing. */
typedef struct {
    _Atomic uint64_t check, answer;
} cached;

static cached cache[CACHED_SITES];

static bool recall(uint64_t key, uintptr_t *answer)
{
    const cached *entry = &cache[key % CACHED_SITES];
    *answer = entry->answer;
    return (entry->check ^ *answer) == key;
}

uintptr_t hd_mpi_known_tail_call(uintptr_t site, heddle_mpi_function function)
{
    uintptr_t answer;
    return recall(hd_hash_pair(site, function), &answer) ? answer : 0;
}

uintptr_t hd_mpi_tail_call(uintptr_t site, heddle_mpi_function function)
{
    uint64_t key = hd_hash_pair(site, function);
    uintptr_t answer;
    if (!recall(key, &answer)) {
        answer = hd_mpi_find_tail_call(site, function);
        cache[key % CACHED_SITES].answer = answer;
        cache[key % CACHED_SITES].check = key ^ answer;
    }
    return answer;
}
