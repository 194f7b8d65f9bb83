#include "host/survey/survey.h"

#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "host/advice/advice.h"
#include "host/blame/efficiency.h"
#include "host/model/id_map.h"
#include "host/model/job_step.h"
#include "host/store/run.h"
#include "host/util/reading.h"

#include <string.h>
#include <sys/stat.h>

#define SECONDS_IN_AN_HOUR 3600.0

typedef struct {
    hd_survey *survey;
    GHashTable *programs; /* by name */
    hd_id_map *causes;    /* kind and cause, to an index plus one */
    hd_id_map *seen;      /* device and inode, since folders may overlap */
} surveyor;

static void free_row(void *data)
{
    hd_survey_row *row = data;
    g_free(row->name);
    g_free(row->example);
    g_free(row);
}

static int most_saving_first(const void *a, const void *b)
{
    const hd_survey_row *first = *(hd_survey_row *const *)a, *second = *(hd_survey_row *const *)b;
    if (first->saving_hours != second->saving_hours)
        return first->saving_hours > second->saving_hours ? -1 : 1;
    return (first->hours < second->hours) - (first->hours > second->hours);
}

static void add_job(hd_survey_row *sum, const hd_survey_row *job)
{
    sum->jobs++;
    sum->hours += job->hours;
    sum->saving_hours += job->saving_hours;
    bool is_better = job->saving_hours != sum->example_saving_hours
                         ? job->saving_hours > sum->example_saving_hours
                         : job->hours > sum->example_hours;
    if (sum->example && !is_better)
        return;
    g_free(sum->example);
    sum->example = g_strdup(job->name);
    sum->example_saving_hours = job->saving_hours;
    sum->example_hours = job->hours;
    sum->kind = job->kind;
    sum->cause = job->cause;
}

/* Workers that took turns on a processor had only a part of one each. */
static double processors_of(const hd_job *job, uint32_t step)
{
    hd_rank_loads ranks = {0};
    for (guint i = 0; i < job->processes->len; i++) {
        const hd_process *process = &g_array_index(job->processes, hd_process, i);
        if (process->step == step)
            hd_rank_loads_add(&ranks, process->rank, &process->load);
    }
    hd_load load = hd_rank_loads_sum(&ranks);
    double running =
        1 - (double)MIN(load.preempted_ns, load.runnable_ns) / (double)MAX(load.runnable_ns, 1);
    return MAX((double)load.workers * running, 1);
}

/* All scripts would otherwise be one program. */
static const char *program_of(const hd_job *job)
{
    const char *program =
        job->processes->len ? g_array_index(job->processes, hd_process, 0).program : "[none]";
    for (char **word = job->command; *word && hd_classify_module(program) == HD_CLASS_INTERPRETER;
         word++) {
        if (g_str_has_suffix(*word, ".py"))
            return hd_file_name(*word);
    }
    return program;
}

static hd_survey_row *row_of_cause(GPtrArray *rows, hd_id_map *places, const hd_finding *finding)
{
    guint place = hd_id_map_add(places, finding->kind, finding->cause, rows->len + 1);
    if (place > rows->len)
        g_ptr_array_add(rows,
                        g_memdup2(&(hd_survey_row){.kind = finding->kind, .cause = finding->cause},
                                  sizeof(hd_survey_row)));
    return rows->pdata[place - 1];
}

/* Adds one step to the job's row, and to its rows by cause. */
static void add_step(hd_survey_row *own, GPtrArray *causes, hd_id_map *places, const hd_job *job,
                     uint32_t step)
{
    double processors = processors_of(job, step), most = 0;
    uint64_t wall_ns = job->steps->len ? hd_job_step_at(job, step)->wall_ns : job->wall_ns;
    double hours = processors * (double)wall_ns / HD_SECOND / SECONDS_IN_AN_HOUR;
    own->hours += hours;
    for (guint i = 0; i < job->findings->len; i++) {
        const hd_finding *finding = job->findings->pdata[i];
        if (!hd_finding_is_advice(finding) || (job->steps->len && finding->step != step))
            continue;
        double saving = CLAMP(processors * finding->saving_seconds / SECONDS_IN_AN_HOUR, 0, hours);
        hd_survey_row *cause = row_of_cause(causes, places, finding);
        cause->saving_hours += saving;
        most = MAX(most, saving);
    }
    own->saving_hours += most;
}

static void add_recording(surveyor *self, const hd_recording *recording)
{
    hd_survey *survey = self->survey;
    const hd_job *job = recording->job;
    hd_survey_row *own = g_new(hd_survey_row, 1);
    *own = (hd_survey_row){.name = g_strdup(recording->path), .jobs = 1};
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(free_row);
    g_autoptr(hd_id_map) places = hd_id_map_new();
    for (uint32_t step = 1; step <= MAX(job->steps->len, 1); step++)
        add_step(own, causes, places, job, step);
    g_ptr_array_sort(causes, most_saving_first);
    for (guint i = causes->len; i-- > 0;) {
        const hd_survey_row *cause = causes->pdata[i];
        hd_survey_row part = *own;
        part.kind = own->kind = cause->kind;
        part.cause = own->cause = cause->cause;
        part.saving_hours = MIN(cause->saving_hours, own->saving_hours);
        add_job(row_of_cause(survey->causes, self->causes,
                             &(hd_finding){.kind = part.kind, .cause = part.cause}),
                &part);
    }
    hd_survey_row *program = g_hash_table_lookup(self->programs, program_of(job));
    if (!program) {
        g_ptr_array_add(survey->programs, program = g_new0(hd_survey_row, 1));
        g_hash_table_insert(self->programs, program->name = g_strdup(program_of(job)), program);
    }
    add_job(program, own);
    add_job(&survey->all, own);
    g_ptr_array_add(survey->largest, own);
    if (survey->largest->len < 2 * HD_SURVEY_LARGEST)
        return;
    g_ptr_array_sort(survey->largest, most_saving_first);
    g_ptr_array_set_size(survey->largest, HD_SURVEY_LARGEST);
}

static void skip(hd_survey *survey, const char *path, const GError *error)
{
    g_autofree char *cause = g_strndup(error->message, strcspn(error->message, "\n"));
    if (survey->skipped++ < HD_SURVEY_NAMED_SKIPS)
        g_ptr_array_add(survey->skips, strstr(cause, path) ? g_steal_pointer(&cause)
                                                           : g_strconcat(path, ": ", cause, NULL));
}

static bool is_finished(const char *path, GError **error)
{
    g_auto(hd_run) run = {0};
    return hd_run_read(path, &run, error) &&
           (run.finished || hd_fail(error, "its job is running, or has not been merged"));
}

static void read_recording(surveyor *self, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(hd_recording) recording =
        is_finished(path, &error) ? hd_recording_open(path, &error) : NULL;
    if (recording && hd_advise(recording, &error) && hd_recording_was_intact(recording, &error))
        add_recording(self, recording);
    else
        skip(self->survey, path, error);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void visit(surveyor *self, const char *path, bool is_given, GQueue *folders)
{
    struct stat status;
    bool is_named = is_given || g_str_has_suffix(path, ".heddle");
    if ((is_named ? stat(path, &status) : lstat(path, &status)) != 0) {
        if (is_named)
            read_recording(self, path);
        return;
    }
    bool is_folder = S_ISDIR(status.st_mode) &&
                     (is_given || (!is_named && !g_str_has_suffix(path, ".heddle.parts")));
    if ((!is_folder && !is_named) || hd_id_map_find(self->seen, status.st_dev, status.st_ino))
        return;
    hd_id_map_add(self->seen, status.st_dev, status.st_ino, 1);
    if (is_folder)
        g_queue_push_tail(folders, g_strdup(path));
    else
        read_recording(self, path);
}

hd_survey *hd_survey_of(char *const *paths)
{
    hd_survey *survey = g_new(hd_survey, 1);
    *survey = (hd_survey){.causes = g_ptr_array_new_with_free_func(free_row),
                          .programs = g_ptr_array_new_with_free_func(free_row),
                          .largest = g_ptr_array_new_with_free_func(free_row),
                          .skips = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(hd_id_map) causes = hd_id_map_new();
    g_autoptr(hd_id_map) seen = hd_id_map_new();
    surveyor self = {survey, programs, causes, seen};
    GQueue folders = G_QUEUE_INIT;
    for (; *paths; paths++)
        visit(&self, *paths, true, &folders);
    while (!g_queue_is_empty(&folders)) {
        g_autofree char *folder = g_queue_pop_head(&folders);
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) names = hd_read_folder(folder, &error);
        if (!names) {
            skip(survey, folder, error);
            continue;
        }
        g_ptr_array_sort(names, by_name);
        for (guint i = 0; i < names->len; i++) {
            g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
            visit(&self, path, false, &folders);
        }
    }
    g_ptr_array_sort(survey->causes, most_saving_first);
    g_ptr_array_sort(survey->programs, most_saving_first);
    g_ptr_array_sort(survey->largest, most_saving_first);
    g_ptr_array_set_size(survey->largest, (gint)MIN(survey->largest->len, HD_SURVEY_LARGEST));
    return survey;
}

void hd_survey_free(hd_survey *survey)
{
    g_free(survey->all.example);
    g_ptr_array_unref(survey->causes);
    g_ptr_array_unref(survey->programs);
    g_ptr_array_unref(survey->largest);
    g_ptr_array_unref(survey->skips);
    g_free(survey);
}
