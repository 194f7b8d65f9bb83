/* What a call path says about waiting, going by the names on it. Paths may be added meanwhile. */
#pragma once

#include "host/model/costs.h"

/* Each holds for a path with such a frame anywhere on it, unless it says otherwise. */
typedef enum {
    HD_ROLE_MPI_EDGE = 1,   /* starting or ending MPI */
    HD_ROLE_MPI_ROUND = 2,  /* a synchronising collective */
    HD_ROLE_JOIN = 4,       /* waiting for a thread to end */
    HD_ROLE_IN_RUNTIME = 8, /* a threading runtime's library */
    HD_ROLE_LOCK_HELD = 16,
    HD_ROLE_LOCK_WAIT = 32,
    HD_ROLE_POOL_IDLE = 64, /* the whole path is that of a pool's thread between jobs */
    HD_ROLE_PROGRAM = 128,  /* code other than that which starts a thread */
    HD_ROLE_UNSAMPLED = 256,
    HD_ROLE_MPI_START = 512, /* comes with HD_ROLE_MPI_EDGE */
    HD_ROLE_GIL_HELD = 1024, /* comes with HD_ROLE_LOCK_HELD */
    HD_ROLE_IMPORT = 2048,
    HD_ROLE_IO = 1 << 16, /* a call on a file, of the C library or of MPI */
} hd_path_role;

typedef struct {
    const hd_paths *paths;
    GArray *of_function, *of_path; /* unsigned */
} hd_path_roles;

hd_path_roles *hd_path_roles_new(const hd_paths *paths);
void hd_path_roles_free(hd_path_roles *roles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_path_roles, hd_path_roles_free)

/* Whether the path has any of the hd_path_role bits in `wanted`. */
bool hd_path_is(hd_path_roles *roles, hd_id path, unsigned wanted);

/* MPI's calls on files are I/O, and so count as the program's own work. */
static inline bool hd_is_communication(hd_path_roles *roles, hd_id path, hd_state state)
{
    return state == HD_STATE_MPI && !hd_path_is(roles, path, HD_ROLE_IO);
}
