#include "host/attach/queues.h"

#include "host/attach/find/ranks.h"
#include "host/attach/read/queue_callbacks.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#define MAX_LIBRARY_NAMES 64
#define MAX_OPERATIONS 100000

bool hd_has_queue_library(hd_variables *variables, pid_t pid)
{
    g_autoptr(hd_target) target = hd_target_open(pid, NULL);
    return target && (hd_variable_address(variables, target, "mpimsgq_dll_locations") ||
                      hd_variable_address(variables, target, "MPIR_dll_name"));
}

/* A vector that is still NULL is not ready, which leaves the older, single name. */
static GPtrArray *library_names(const hd_queue_process *process)
{
    hd_variables *variables = process->lookups->variables;
    hd_target *target = process->target;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    uint64_t vector = 0, name;
    hd_variable_read(variables, target, "mpimsgq_dll_locations", &vector, sizeof vector);
    for (int i = 0; vector && i < MAX_LIBRARY_NAMES &&
                    hd_target_read(target, vector + i * sizeof name, &name, sizeof name) && name;
         i++)
        g_ptr_array_add(names, hd_target_read_string(target, name));
    if ((name = hd_variable_address(variables, target, "MPIR_dll_name")))
        g_ptr_array_add(names, hd_target_read_string(target, name));
    return names;
}

#define LOAD(name) (*(void **)&library->name = dlsym(handle, "mqs_" #name))

static bool load(const char *path, hd_mqs_library *library)
{
    void *handle = path && *path ? dlopen(path, RTLD_LAZY) : NULL;
    return handle && LOAD(version_compatibility) && LOAD(setup_basic_callbacks) &&
           LOAD(dll_error_string) && LOAD(setup_image) && LOAD(image_has_queues) &&
           LOAD(setup_process) && LOAD(process_has_queues) && LOAD(update_communicator_list) &&
           LOAD(setup_communicator_iterator) && LOAD(get_communicator) && LOAD(next_communicator) &&
           LOAD(setup_operation_iterator) && LOAD(next_operation) &&
           library->version_compatibility() == HD_MQS_VERSION;
}

/* Returns NULL, or why no library could be used. */
static const char *load_any(const hd_queue_process *process, hd_mqs_library *library)
{
    if (hd_process_number(process->target->pid, "Uid") != geteuid())
        return "heddle does not load a library that another user's process names";
    g_autoptr(GPtrArray) names = library_names(process);
    for (guint i = 0; i < names->len; i++) {
        if (load(g_ptr_array_index(names, i), library))
            return NULL;
    }
    return names->len ? "the MPI's message-queue library cannot be loaded"
                      : "the MPI has not named its message-queue library yet";
}

static bool set_up(hd_queue_process *process, const hd_mqs_library *library, GError **error)
{
    char *message = NULL;
    library->setup_basic_callbacks(&hd_queue_basic_callbacks);
    int code = library->setup_image(process, &hd_queue_image_callbacks);
    code = code ? code : library->image_has_queues(process, &message);
    if (code && process->lacks_type)
        return hd_fail(error, "the MPI's library has no debug data for its own types");
    code = code ? code : library->setup_process(process, &hd_queue_process_callbacks);
    code = code ? code : library->process_has_queues(process, &message);
    return code == HD_MQS_OK || hd_fail(error, "the MPI's message-queue library says: %s",
                                        library->dll_error_string(code));
}

static json_t *number_or_any(long number, bool any)
{
    return any ? json_null() : json_integer(number);
}

static void add_operations(json_t *list, hd_queue_process *process, const hd_mqs_library *library,
                           const hd_mqs_communicator *communicator)
{
    static const char *const kinds[] = {"send", "receive", "unexpected"};
    g_autofree char *name = g_utf8_make_valid(
        communicator->name, (gssize)strnlen(communicator->name, sizeof communicator->name));
    for (int queue = 0; queue < (int)G_N_ELEMENTS(kinds); queue++) {
        if (library->setup_operation_iterator(process, queue) != HD_MQS_OK)
            continue;
        hd_mqs_operation found = {0};
        for (int i = 0; i < MAX_OPERATIONS && library->next_operation(process, &found) == HD_MQS_OK;
             i++) {
            /* Negative tags are those of the MPI's own messages, inside collectives. */
            int32_t tag = (int32_t)found.tag, peer = (int32_t)found.peer;
            if (found.status == HD_MQS_COMPLETE || (tag < 0 && !found.any_tag))
                continue;
            json_array_append_new(list, json_pack("{sssososIss}", "kind", kinds[queue], "peer",
                                                  number_or_any(peer, peer < 0), "tag",
                                                  number_or_any(tag, found.any_tag), "bytes",
                                                  (json_int_t)found.bytes, "communicator", name));
        }
    }
}

static json_t *read_queues(hd_queue_process *process, const hd_mqs_library *library)
{
    json_t *list = json_array();
    int code = library->update_communicator_list(process);
    code = code ? code : library->setup_communicator_iterator(process);
    hd_mqs_communicator communicator;
    while (code == HD_MQS_OK && library->get_communicator(process, &communicator) == HD_MQS_OK) {
        add_operations(list, process, library, &communicator);
        code = library->next_communicator(process);
    }
    return list;
}

/* The process runs on, so a reading counts only if a second one agrees. */
static json_t *read_steady_queues(hd_queue_lookups *lookups, const hd_rank_process *rank)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(hd_target) target = hd_target_open(rank->pid, NULL);
    hd_queue_process process = {.lookups = lookups, .target = target, .rank = rank->rank};
    hd_mqs_library library;
    const char *obstacle = target ? load_any(&process, &library) : "the process cannot be read";
    if (obstacle)
        return json_string(obstacle);
    if (!set_up(&process, &library, &error))
        return json_string(error->message);
    json_auto_t *first = read_queues(&process, &library);
    json_auto_t *second = read_queues(&process, &library);
    return json_equal(first, second) ? json_incref(first)
                                     : json_string("they changed while they were read");
}

json_t *hd_answer_queues(const json_t *rows)
{
    g_auto(hd_queue_lookups) lookups;
    hd_queue_lookups_init(&lookups);
    g_autoptr(GArray) processes = hd_ranks_from_json(rows);
    json_t *answer = json_array();
    for (guint i = 0; i < processes->len; i++) {
        json_t *queues = read_steady_queues(&lookups, HD_RANK_PROCESS(processes, i));
        json_array_append_new(answer, queues ? queues : json_null());
    }
    return answer;
}
