/* Checks the tools named with --tool, and hands the job their builds. */
#include "host/run/environment.h"
#include "host/run/hooks.h"
#include "host/run/mpi/mpi_probe.h"
#include "host/run/mpi/mpi_tools.h"
#include "host/run/program.h"

#include <string.h>

static bool names_an_mpi(const char *plan)
{
    for (hd_mpi_build build; *plan;)
        if (hd_mpi_plan_next_build(&plan, &build) && *build.serves)
            return true;
    return false;
}

/* A program that opens its MPI as it runs can be judged only then. */
static bool check_program(const char *word, char *const *names, const char *plan, GError **error)
{
    int unused_status;
    g_autofree char *program = hd_program_find(word, &unused_status, NULL);
    heddle_mpi_identity mpi;
    g_autofree char *library = program ? hd_mpi_probe(program, &mpi) : NULL;
    for (hd_mpi_build build; library && *names; names++)
        if (!hd_mpi_tools_choose(&plan, *names, &mpi, &build, error))
            return false;
    return true;
}

/* An MPMD command has a program after each ":". */
static bool check_programs(char *const *command, char *const *names, const char *plan,
                           GError **error)
{
    for (char *const *word = command; *word; word++) {
        bool starts_part = word == command || strcmp(word[-1], ":") == 0;
        if (starts_part && !check_program(hd_program_guess(word), names, plan, error))
            return false;
    }
    return true;
}

static bool check(hd_launch *launch, GError **error)
{
    const char *option = launch->options[HD_OPTION_TOOL];
    hd_environment_set(&launch->environment, HD_VARIABLE_MPI_PLAN, NULL);
    if (!option)
        return true;
    g_auto(GStrv) names = g_strsplit(option, HD_LIST_SEPARATOR, -1);
    g_autofree char *plan = hd_mpi_tools_plan(names, error);
    if (!plan || (names_an_mpi(plan) && !check_programs(launch->command, names, plan, error)))
        return false;
    hd_environment_set(&launch->environment, HD_VARIABLE_MPI_PLAN, plan);
    return true;
}

const hd_run_hooks hd_hooks_mpi_tools = {.check = check};
