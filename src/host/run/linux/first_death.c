#include "host/run/linux/first_death.h"

#include "core/job/live.h"
#include "core/os/exiting.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WATCHERS_MAX 1024
#define WATCHER_STACK_BYTES (128 << 10)
#define EAGER_LOOKS 50
#define LATER_LOOKS_EVERY 10

typedef struct {
    hd_segment_header *segment;
    size_t size, lifeline_at;
} watched;

static GMutex lock;
static GSList *watching;
static hd_held first;
static bool any_died, is_known;
static _Atomic int watchers;
static int job_ranks; /* 0 until one is seen */

static bool died_unseen(const watched *process)
{
    return hd_lifeline_is_cut((char *)process->segment + process->lifeline_at) &&
           process->segment->ending == HD_ENDING_UNSEEN;
}

/* The order in which watchers wake proves nothing: only being the one dead does. */
static void note_death(const watched *process)
{
    any_died = is_known = true;
    for (const GSList *other = watching; other; other = other->next)
        is_known &= other->data == process || !died_unseen(other->data);
    first = (hd_held){.pid = process->segment->pid, .rank = process->segment->rank};
    memcpy(first.host, process->segment->host, sizeof first.host);
}

static void *await_death(void *argument)
{
    g_autofree watched *process = argument;
    /* Where it is allowed, this gets the thread a processor at once among ranks that spin. */
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
    g_mutex_lock(&lock);
    watching = g_slist_prepend(watching, process);
    g_mutex_unlock(&lock);
    hd_lifeline_await_cut((char *)process->segment + process->lifeline_at);
    g_mutex_lock(&lock);
    if (!any_died && died_unseen(process))
        note_death(process);
    watching = g_slist_remove(watching, process);
    g_mutex_unlock(&lock);
    munmap(process->segment, process->size);
    watchers--;
    return NULL;
}

static void start_watcher(const char *path, size_t lifeline_at)
{
    size_t size = lifeline_at + sizeof(pthread_mutex_t);
    int file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (file < 0)
        return;
    /* If the process has just ended, anyone may have put a file in the place of its own. */
    void *memory = hd_file_describe(file).mine
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    close(file);
    if (memory == MAP_FAILED)
        return;
    watched *process = g_memdup2(&(watched){memory, size, lifeline_at}, sizeof *process);
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, WATCHER_STACK_BYTES);
    pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
    if (pthread_create(&thread, &small, await_death, process) == 0) {
        watchers++;
    } else {
        munmap(memory, size);
        g_free(process);
    }
    pthread_attr_destroy(&small);
}

static bool visit(const hd_live_segment *live, G_GNUC_UNUSED void *context)
{
    const hd_segment_header *segment = live->header;
    static GHashTable *known;
    known = known ? known : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char path[PATH_MAX];
    if (!live->is_alive || segment->ranks < 2 || watchers >= WATCHERS_MAX ||
        !hd_live_path(g_getenv(HD_VARIABLE_LIVE), segment, path, sizeof path))
        return false;
    job_ranks = MAX(job_ranks, segment->ranks);
    size_t lifeline_at = hd_live_lifeline_offset(live);
    if (lifeline_at && g_hash_table_add(known, g_strdup(path)))
        start_watcher(path, lifeline_at);
    return false;
}

void hd_first_death_watch(uint64_t run_id)
{
    static uint64_t looks;
    /* A look takes a processor from a rank, so eager ones end once all ranks are watched. */
    bool lacks_ranks = !job_ranks || watchers < job_ranks;
    if ((++looks < EAGER_LOOKS && lacks_ranks) || looks % LATER_LOOKS_EVERY == 0)
        hd_live_each(g_getenv(HD_VARIABLE_LIVE), run_id, visit, NULL);
}

bool hd_first_death(hd_held *process)
{
    g_mutex_lock(&lock);
    *process = first;
    bool found = is_known;
    g_mutex_unlock(&lock);
    return found;
}
