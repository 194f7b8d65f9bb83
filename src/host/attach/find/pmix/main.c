/* heddle-pmix PID: asks the PMIx server in a launcher for its job's [rank, pid, host] rows. */
#include "host/attach/remote/answer_mark.h"

#include <jansson.h>
#include <pmix_tool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOOL_NAME "heddle"

/* The first result, or NULL. The program is brief, so results are left to its exit. */
static const pmix_value_t *query(const char *key, const char *job, pmix_data_type_t type)
{
    pmix_query_t question = {.keys = (char *[]){(char *)key, NULL}};
    pmix_info_t qualifier = {0};
    if (job) {
        PMIx_Info_load(&qualifier, PMIX_NSPACE, job, PMIX_STRING);
        question.qualifiers = &qualifier;
        question.nqual = 1;
    }
    pmix_info_t *results = NULL;
    size_t count = 0;
    pmix_status_t status = PMIx_Query_info(&question, 1, &results, &count);
    if (status != PMIX_SUCCESS)
        fprintf(stderr, "the query %s failed with %s\n", key, PMIx_Error_string(status));
    return status == PMIX_SUCCESS && count > 0 && results->value.type == type ? &results->value
                                                                              : NULL;
}

static void add_rows(json_t *rows, const pmix_data_array_t *table)
{
    for (size_t i = 0; table && table->type == PMIX_PROC_INFO && i < table->size; i++) {
        const pmix_proc_info_t *row = (const pmix_proc_info_t *)table->array + i;
        json_array_append_new(
            rows, json_pack("[iis]", (int)row->proc.rank, (int)row->pid, row->hostname));
    }
}

/* The launcher's daemons form a job too, whose name ends in @0. */
static json_t *read_first_job(void)
{
    const pmix_value_t *jobs = query(PMIX_QUERY_NAMESPACES, NULL, PMIX_STRING);
    if (!jobs || !jobs->data.string)
        return NULL;
    json_t *rows = json_array();
    for (char *job = strtok(jobs->data.string, ","); job && json_array_size(rows) == 0;
         job = strtok(NULL, ",")) {
        const char *number = strrchr(job, '@');
        if (strcmp(job, TOOL_NAME) == 0 || (number && strcmp(number, "@0") == 0))
            continue;
        const pmix_value_t *table = query(PMIX_QUERY_PROC_TABLE, job, PMIX_DATA_ARRAY);
        if (table)
            add_rows(rows, table->data.darray);
    }
    return rows;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("heddle-pmix is run by `heddle stacks`.\n", stderr);
        return 2;
    }
    pid_t launcher = (pid_t)strtol(argv[1], NULL, 10);
    pmix_info_t settings[3] = {0};
    PMIx_Info_load(&settings[0], PMIX_SERVER_PIDINFO, &launcher, PMIX_PID);
    /* Always the same name. PRRTE does not exit until it has seen each named tool leave, and of
     * tools that leave within a second it sees only the first. */
    PMIx_Info_load(&settings[1], PMIX_TOOL_NSPACE, TOOL_NAME, PMIX_STRING);
    PMIx_Info_load(&settings[2], PMIX_TOOL_RANK, &(pmix_rank_t){0}, PMIX_PROC_RANK);
    pmix_proc_t self;
    pmix_status_t status = PMIx_tool_init(&self, settings, 3);
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "the launcher takes no tools (%s)\n", PMIx_Error_string(status));
        return 1;
    }
    json_t *rows = read_first_job();
    PMIx_tool_finalize();
    if (!rows)
        return 1;
    fputs(HD_ANSWER_MARK, stdout);
    json_dumpf(rows, stdout, JSON_COMPACT);
    putchar('\n');
    return 0;
}
