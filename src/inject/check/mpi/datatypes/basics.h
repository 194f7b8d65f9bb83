/* MPI's basic datatypes, under numbers that are equal in every process and for every ABI. */
#pragma once

#include "inject/mpi/entry/tool.h"

/* The standard's groups, which say what reductions a type allows. */
typedef enum {
    HD_GROUP_UNKNOWN,
    HD_GROUP_BYTE,
    HD_GROUP_PACKED,
    HD_GROUP_TEXT,
    HD_GROUP_C_INTEGER,
    HD_GROUP_INTEGER, /* Fortran's, and those of all languages */
    HD_GROUP_REAL,
    HD_GROUP_COMPLEX,
    HD_GROUP_LOGICAL,
} hd_basic_group;

#define HD_BASICS(X)                    \
    X(BYTE, BYTE)                       \
    X(PACKED, PACKED)                   \
    X(CHAR, TEXT)                       \
    X(WCHAR, TEXT)                      \
    X(CHARACTER, TEXT)                  \
    X(SIGNED_CHAR, C_INTEGER)           \
    X(UNSIGNED_CHAR, C_INTEGER)         \
    X(SHORT, C_INTEGER)                 \
    X(UNSIGNED_SHORT, C_INTEGER)        \
    X(INT, C_INTEGER)                   \
    X(UNSIGNED, C_INTEGER)              \
    X(LONG, C_INTEGER)                  \
    X(UNSIGNED_LONG, C_INTEGER)         \
    X(LONG_LONG, C_INTEGER)             \
    X(UNSIGNED_LONG_LONG, C_INTEGER)    \
    X(INT8_T, C_INTEGER)                \
    X(INT16_T, C_INTEGER)               \
    X(INT32_T, C_INTEGER)               \
    X(INT64_T, C_INTEGER)               \
    X(UINT8_T, C_INTEGER)               \
    X(UINT16_T, C_INTEGER)              \
    X(UINT32_T, C_INTEGER)              \
    X(UINT64_T, C_INTEGER)              \
    X(AINT, INTEGER)                    \
    X(OFFSET, INTEGER)                  \
    X(COUNT, INTEGER)                   \
    X(INTEGER, INTEGER)                 \
    X(INTEGER1, INTEGER)                \
    X(INTEGER2, INTEGER)                \
    X(INTEGER4, INTEGER)                \
    X(INTEGER8, INTEGER)                \
    X(FLOAT, REAL)                      \
    X(DOUBLE, REAL)                     \
    X(LONG_DOUBLE, REAL)                \
    X(REAL, REAL)                       \
    X(DOUBLE_PRECISION, REAL)           \
    X(REAL4, REAL)                      \
    X(REAL8, REAL)                      \
    X(REAL16, REAL)                     \
    X(C_FLOAT_COMPLEX, COMPLEX)         \
    X(C_DOUBLE_COMPLEX, COMPLEX)        \
    X(C_LONG_DOUBLE_COMPLEX, COMPLEX)   \
    X(CXX_FLOAT_COMPLEX, COMPLEX)       \
    X(CXX_DOUBLE_COMPLEX, COMPLEX)      \
    X(CXX_LONG_DOUBLE_COMPLEX, COMPLEX) \
    X(COMPLEX, COMPLEX)                 \
    X(DOUBLE_COMPLEX, COMPLEX)          \
    X(COMPLEX8, COMPLEX)                \
    X(COMPLEX16, COMPLEX)               \
    X(COMPLEX32, COMPLEX)               \
    X(C_BOOL, LOGICAL)                  \
    X(CXX_BOOL, LOGICAL)                \
    X(LOGICAL, LOGICAL)

typedef enum {
    HD_BASIC_UNKNOWN, /* of an extension, or from MPI_Type_create_f90_real and the like */
    HD_BASIC_MIXED,   /* where one value stands for a sequence of several */
#define HD_BASIC(name, group) HD_BASIC_##name,
    HD_BASICS(HD_BASIC)
#undef HD_BASIC
    HD_BASIC_KINDS
} hd_basic;

/* "MPI_INT" */
const char *hd_basic_name(hd_basic basic);
hd_basic_group hd_basic_group_of(hd_basic basic);
/* 0 for the two that are no type, and for one that this MPI lacks. */
heddle_mpi_handle hd_basic_handle(hd_basic basic);
