/* The one table of `heddle run` options. The host parses and checks them, and passes each to the
 * measured processes, in canonical form, as an environment variable. */
#pragma once

typedef enum {
    HD_VALUE_FLAG,     /* canonical: "1" */
    HD_VALUE_TEXT,     /* as typed */
    HD_VALUE_RATE,     /* samples per second, in decimal */
    HD_VALUE_DURATION, /* nanoseconds, in decimal, then "ns" */
    HD_VALUE_STATUS,   /* 0 to 255, in decimal */
    HD_VALUE_CHOICE,   /* one of the words in the option's value name, in lower case */
    HD_VALUE_LIST,     /* a repeatable option; the values are joined by HD_LIST_SEPARATOR */
    HD_VALUE_CHECKS,   /* names of checks, or "all", joined by commas; see format/checks.h */
} hd_value_type;

#define HD_LIST_SEPARATOR "\x1f"
#define HD_RATE_MAX 10000

/* X(id, long name, letter, type, value name, help). The variable is HEDDLE_<id>. */
#define HD_RUN_OPTIONS(X)                                                                       \
    X(OUTPUT, "output", 'o', HD_VALUE_TEXT, "PATH",                                             \
      "the recording; by default a new name made from the program's")                           \
    X(FORCE, "force", 0, HD_VALUE_FLAG, NULL, "replace the recording of another run")           \
    X(RATE, "rate", 0, HD_VALUE_RATE, "HZ",                                                     \
      "fixed samples per second per thread, 0 for none; by default 1000, falling to 100")       \
    X(COUNTERS, "counters", 0, HD_VALUE_LIST, "LIST",                                           \
      "also count events, such as cycles,instructions,cache-misses; see heddle info")           \
    X(NO_SOURCE, "no-source", 0, HD_VALUE_FLAG, NULL, "leave source text out of the recording") \
    X(CHECKPOINT, "checkpoint", 0, HD_VALUE_DURATION, "TIME",                                   \
      "how often each process saves its data; by default every 30s")                            \
    X(CHECK, "check", 0, HD_VALUE_CHECKS, "LIST",                                               \
      "look for faults: any of mem,handle,mutex,meminit,mpi,cuda,all,none")                     \
    X(FILL, "fill", 0, HD_VALUE_CHOICE, "nan|zero",                                             \
      "what the check meminit fills fresh memory with; by default nan")                         \
    X(CUDA_SYNC, "cuda-sync", 0, HD_VALUE_FLAG, NULL,                                           \
      "wait after each kernel launch, so that the check cuda names the one at fault")           \
    X(SUPPRESS, "suppress", 0, HD_VALUE_LIST, "FILE", "leave out the findings that FILE names") \
    X(ERROR_EXITCODE, "error-exitcode", 0, HD_VALUE_STATUS, "N",                                \
      "exit with N when the program succeeded but a check found a fault")                       \
    X(TOOL, "tool", 0, HD_VALUE_LIST, "NAME|PATH",                                              \
      "add an MPI tool; repeat it to stack tools, outermost first")                             \
    X(LOG, "log", 0, HD_VALUE_FLAG, NULL, "record each MPI call as an event")                   \
    X(AGENT, "agent", 0, HD_VALUE_LIST, "PATH", "load the agent of a threading runtime")        \
    X(HANG_AFTER, "hang-after", 0, HD_VALUE_DURATION, "TIME",                                   \
      "when the job makes no progress for that long, explain why and end it")                   \
    X(ON_ERROR, "on-error", 0, HD_VALUE_CHOICE, "bt|freeze|debug",                              \
      "on a fatal signal: print the stack (default), wait for a debugger, or start one")        \
    X(QUIET, "quiet", 'q', HD_VALUE_FLAG, NULL, "print no summary")

typedef enum {
#define HD_OPTION_ID(id, ...) HD_OPTION_##id,
    HD_RUN_OPTIONS(HD_OPTION_ID)
#undef HD_OPTION_ID
    HD_OPTION_COUNT
} hd_option_id;

const char *hd_option_variable(hd_option_id id);

/* Set by `heddle run` for the processes of its job. */
#define HD_VARIABLE_RUN_ID "HEDDLE_RUN_ID"   /* in hexadecimal */
#define HD_VARIABLE_PROGRAM "HEDDLE_PROGRAM" /* the real path of the one that the command names */
#define HD_VARIABLE_PARTS "HEDDLE_PARTS"     /* the folder for checkpoints */
