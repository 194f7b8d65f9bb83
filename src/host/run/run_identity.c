#include "host/run/run_identity.h"

#include "core/base/hash.h"
#include "core/base/string_builder.h"
#include "host/util/processes.h"

#include <string.h>
#include <unistd.h>

#define ANCESTORS_SEARCHED 16

/* Hydra's variables do not name the job, but every host's proxy is given the launcher's address. */
static uint64_t hydra_world(void)
{
    static const char *const options[] = {"--control-port", "--upstream-host", "--upstream-port",
                                          NULL};
    hd_other_process ancestor = {.parent = getppid()};
    for (int searched = 0; ancestor.parent > 1 && searched < ANCESTORS_SEARCHED &&
                           hd_os_find_process(ancestor.parent, &ancestor);
         searched++) {
        g_auto(GStrv) words = hd_process_words(ancestor.pid, HD_ARGUMENTS);
        uint64_t world = 0;
        for (char **word = words; word[0] && word[1]; word++) {
            if (g_strv_contains(options, word[0]))
                world = hd_hash_bytes(world, word[1], strlen(word[1]));
        }
        if (world)
            return world;
    }
    return 0;
}

/* The last resort is right for the ranks of one host. */
static uint64_t shared_id(const hd_placement *placement)
{
    uint64_t world = placement->world ? placement->world : hydra_world();
    return hd_hash_pair(world ? world : (uint64_t)getppid(), (uint64_t)placement->ranks);
}

void hd_identify_run(hd_launch *launch)
{
    /* A shell that srun started has a rank too, as does a launcher typed into it. */
    launch->is_rank = hd_placement_find(hd_own_variable, NULL, &launch->placement) &&
                      launch->placement.ranks != 1 &&
                      !hd_program_is_launcher(hd_file_name(launch->command[0]));
    launch->job_id = launch->is_rank ? shared_id(&launch->placement)
                                     : (uint64_t)g_random_int() << 32 | g_random_int();
}
