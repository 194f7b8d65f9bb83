/* The libraries that make threads of their own, and the variables that limit them. */
#pragma once

typedef enum {
    HD_POOL_OTHER, /* the program's own threads, or those of a library with no such variable */
    HD_POOL_OPENMP,
    HD_POOL_OPENBLAS,
    HD_POOL_BLIS,
    HD_POOL_KINDS,
} hd_pool_kind;

/* `library` is a file name without its folder. */
hd_pool_kind hd_pool_kind_of(const char *library);

/* Both are NULL for HD_POOL_OTHER. */
const char *hd_pool_name(hd_pool_kind kind);
const char *hd_pool_variable(hd_pool_kind kind);
