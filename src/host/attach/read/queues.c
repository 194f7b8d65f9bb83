#include "host/attach/read/queues.h"

#include "host/attach/read/process.h"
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

static void add_operations(GArray *list, hd_queue_process *process, const hd_mqs_library *library,
                           const hd_mqs_communicator *communicator)
{
    for (int queue = 0; queue < HD_PENDING_KINDS; queue++) {
        if (library->setup_operation_iterator(process, queue) != HD_MQS_OK)
            continue;
        hd_mqs_operation found = {0};
        for (int i = 0; i < MAX_OPERATIONS && library->next_operation(process, &found) == HD_MQS_OK;
             i++) {
            /* Negative tags are those of the MPI's own messages, inside collectives. */
            int32_t tag = (int32_t)found.tag, peer = (int32_t)found.peer;
            if (found.status == HD_MQS_COMPLETE || (tag < 0 && !found.any_tag))
                continue;
            /* The list clears its new element, so that two lists can be compared by their bytes. */
            g_array_set_size(list, list->len + 1);
            hd_pending_message *message = &g_array_index(list, hd_pending_message, list->len - 1);
            message->kind = queue;
            message->peer = peer;
            message->tag = found.any_tag ? -1 : tag;
            message->bytes = found.bytes;
            memcpy(message->communicator, communicator->name,
                   strnlen(communicator->name, sizeof communicator->name));
        }
    }
}

static GArray *read_queues(hd_queue_process *process, const hd_mqs_library *library)
{
    GArray *list = g_array_new(FALSE, TRUE, sizeof(hd_pending_message));
    int code = library->update_communicator_list(process);
    code = code ? code : library->setup_communicator_iterator(process);
    hd_mqs_communicator communicator;
    while (code == HD_MQS_OK && library->get_communicator(process, &communicator) == HD_MQS_OK) {
        add_operations(list, process, library, &communicator);
        code = library->next_communicator(process);
    }
    return list;
}

/* The process runs on, so a reading counts only if a second one agrees. Returns the problem. */
static char *read_steady_queues(hd_queue_lookups *lookups, hd_process_snapshot *snapshot)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(hd_target) target = hd_target_open(snapshot->pid, NULL);
    hd_queue_process process = {.lookups = lookups, .target = target, .rank = snapshot->rank};
    hd_mqs_library library;
    const char *obstacle = target ? load_any(&process, &library) : "the process cannot be read";
    if (obstacle || !set_up(&process, &library, &error))
        return g_strdup(obstacle ? obstacle : error->message);
    g_autoptr(GArray) first = read_queues(&process, &library);
    g_autoptr(GArray) second = read_queues(&process, &library);
    if (first->len != second->len ||
        (first->len &&
         memcmp(first->data, second->data, first->len * sizeof(hd_pending_message)) != 0))
        return g_strdup("they changed while they were read");
    snapshot->pending = g_steal_pointer(&first);
    return NULL;
}

void hd_read_queues(const GPtrArray *snapshots)
{
    g_auto(hd_queue_lookups) lookups;
    hd_queue_lookups_init(&lookups);
    for (guint i = 0; i < snapshots->len; i++) {
        hd_process_snapshot *snapshot = snapshots->pdata[i];
        snapshot->pending_problem = read_steady_queues(&lookups, snapshot);
    }
}
