/* Defines a command that needs ptrace and /proc, and so here only says what to use instead. */
#pragma once

#include "host/cli/command.h"

#define HD_MISSING_COMMAND(word, instead)                                              \
    static int refuse(G_GNUC_UNUSED const hd_arguments *arguments)                     \
    {                                                                                  \
        hd_say("`heddle " #word "` is not available on macOS.\n" instead);             \
        return HD_STATUS_FAILED;                                                       \
    }                                                                                  \
    const hd_command hd_command_##word = {.name = #word,                               \
                                          .is_hidden = true,                           \
                                          .usage = "",                                 \
                                          .summary = "Not available on macOS.",        \
                                          .example = "",                               \
                                          .options = (const hd_command_option[]){{0}}, \
                                          .wraps_command = true,                       \
                                          .run = refuse}
