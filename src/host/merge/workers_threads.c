/* Workers that are this process's threads. */
#include "host/merge/workers.h"

typedef struct team team;

typedef struct {
    hd_workers workers;
    team *team;
    GThread *thread;
    GByteArray *from_parent, *to_parent; /* on their way, or NULL */
} seat;

struct team {
    GMutex mutex;
    GCond changed;
    const hd_task *task;
    seat seats[];
};

static void send_bytes(hd_workers *workers, int to, GByteArray *bytes)
{
    seat *own = (seat *)workers;
    team *all = own->team;
    GByteArray **tray = to < workers->member ? &own->to_parent : &all->seats[to].from_parent;
    g_mutex_lock(&all->mutex);
    while (*tray)
        g_cond_wait(&all->changed, &all->mutex);
    *tray = g_byte_array_ref(bytes);
    g_cond_broadcast(&all->changed);
    g_mutex_unlock(&all->mutex);
}

static GByteArray *receive_bytes(hd_workers *workers, int from)
{
    seat *own = (seat *)workers;
    team *all = own->team;
    GByteArray **tray = from < workers->member ? &own->from_parent : &all->seats[from].to_parent;
    g_mutex_lock(&all->mutex);
    while (!*tray)
        g_cond_wait(&all->changed, &all->mutex);
    GByteArray *bytes = g_steal_pointer(tray);
    g_cond_broadcast(&all->changed);
    g_mutex_unlock(&all->mutex);
    return bytes;
}

static void dismiss(hd_workers *leader)
{
    team *all = ((seat *)leader)->team;
    for (int member = 1; member < leader->size; member++)
        g_thread_join(all->seats[member].thread);
    g_mutex_clear(&all->mutex);
    g_cond_clear(&all->changed);
    g_free(all);
}

static gpointer help(gpointer own_seat)
{
    seat *own = own_seat;
    /* The leader holds the mutex until the number of workers is known. */
    g_mutex_lock(&own->team->mutex);
    g_mutex_unlock(&own->team->mutex);
    own->team->task->help(&own->workers);
    return NULL;
}

hd_workers *hd_workers_of_threads(int members, const hd_task *task)
{
    team *all = g_malloc0(sizeof *all + (size_t)members * sizeof(seat));
    g_mutex_init(&all->mutex);
    g_cond_init(&all->changed);
    all->task = task;
    g_mutex_lock(&all->mutex);
    int size = 0;
    for (; size < members; size++) {
        seat *next = &all->seats[size];
        *next = (seat){.workers = {size, 0, send_bytes, receive_bytes, dismiss}, .team = all};
        next->thread = size ? g_thread_try_new(task->name, help, next, NULL) : NULL;
        if (size && !next->thread)
            break;
    }
    for (int member = 0; member < size; member++)
        all->seats[member].workers.size = size;
    g_mutex_unlock(&all->mutex);
    return &all->seats[0].workers;
}
