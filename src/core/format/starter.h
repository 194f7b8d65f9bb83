/* How heddle gets into a program whose start it does not control: a task of Slurm's, or a program
 * in a container. A small library in LD_AUDIT starts that program anew, with heddle. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define HD_STARTER_LIBRARY "libheddle-starter.so"

/* For a task: the path of the heddle program, and the folder for `heddle site`. */
#define HD_VARIABLE_SITE_HEDDLE "HEDDLE_SITE_HEDDLE"
#define HD_VARIABLE_SITE_FOLDER "HEDDLE_SITE_FOLDER"
/* "off" from a user who wants none of that, and "on" in a job that the site records. */
#define HD_VARIABLE_SITE "HEDDLE_SITE"

static inline bool hd_is_in_sites_job(void)
{
    const char *site = getenv(HD_VARIABLE_SITE);
    return site && strcmp(site, "on") == 0;
}

/* For a container: heddle's part of LD_PRELOAD, and the minor version of glibc 2 that it needs. */
#define HD_VARIABLE_PRELOAD "HEDDLE_PRELOAD"
#define HD_VARIABLE_LEAST_GLIBC "HEDDLE_LEAST_GLIBC"
#define HD_VARIABLE_ENTERED "HEDDLE_ENTERED" /* set once they are preloaded there */

/* A library that was built for an earlier one needs libdl and libpthread too. */
#define HD_FIRST_GLIBC_IN_ONE_PART 34

/* Apptainer sets this too. */
#define HD_VARIABLE_CONTAINER "SINGULARITY_CONTAINER"
