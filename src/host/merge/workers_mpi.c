#include "host/merge/workers_mpi.h"

#include "core/format/mpi_loaded.h"

#include <dlfcn.h>
#include <string.h>

#define PIECE_BYTES (1U << 30) /* MPI counts in int */
#define CURE "Name the launcher's own MPI library with --mpi."

/* As in the adapters, a handle of any ABI is passed as a word. */
typedef uintptr_t handle;

typedef struct {
    hd_workers workers;
    handle world, byte;
    int funneled;
    int (*init_thread)(int *, char ***, int, int *);
    int (*comm_rank)(handle, int *);
    int (*comm_size)(handle, int *);
    int (*send)(const void *, int, handle, int, int, handle);
    int (*recv)(void *, int, handle, int, int, handle, heddle_mpi_status *);
    int (*finalize)(void);
} mpi_workers;

/* An error inside MPI ends all its processes, which loses nothing. */
static void send_bytes(hd_workers *workers, int to, GByteArray *bytes)
{
    const mpi_workers *mpi = (mpi_workers *)workers;
    mpi->send(&bytes->len, sizeof bytes->len, mpi->byte, to, 0, mpi->world);
    for (size_t sent = 0; sent < bytes->len; sent += PIECE_BYTES)
        mpi->send(bytes->data + sent, (int)MIN(bytes->len - sent, PIECE_BYTES), mpi->byte, to, 0,
                  mpi->world);
}

static GByteArray *receive_bytes(hd_workers *workers, int from)
{
    const mpi_workers *mpi = (mpi_workers *)workers;
    heddle_mpi_status status;
    guint size = 0;
    mpi->recv(&size, sizeof size, mpi->byte, from, 0, mpi->world, &status);
    GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(), size);
    for (size_t got = 0; got < size; got += PIECE_BYTES)
        mpi->recv(bytes->data + got, (int)MIN(size - got, PIECE_BYTES), mpi->byte, from, 0,
                  mpi->world, &status);
    return bytes;
}

/* Never a library that a checkpoint names: a recording may come from anyone. */
static const char *const *usual_libraries(const hd_placement *placement)
{
    static const char *const open_mpi[] = {"libmpi.so.40", NULL};
    static const char *const mpich[] = {"libmpi.so.12", "libmpich.so.12", NULL};
    static const char *const none[] = {NULL};
    if (strcmp(placement->launcher, "Open MPI") == 0)
        return open_mpi;
    if (g_getenv("PMI_FD") || g_getenv("PMI_PORT"))
        return mpich;
    return g_getenv("PMIX_RANK") ? open_mpi : none;
}

static void *load(const char *const *names, GError **error)
{
    for (const char *const *name = names; *name; name++) {
        void *library = dlopen(*name, RTLD_LAZY | RTLD_GLOBAL);
        if (library)
            return library;
    }
    if (*names)
        hd_fail(error, "cannot load MPI: %s.\n" CURE, dlerror());
    else
        hd_fail(error, "the launcher offers neither PMI nor PMIx.\n"
                       "Give srun --mpi=pmix or --mpi=pmi2, or name an MPI library with --mpi.");
    return NULL;
}

static void *find_symbol(const char *name, void *library)
{
    return dlsym(library, name);
}

static bool find_constants(mpi_workers *mpi, void *library)
{
    switch (hd_mpi_identify_loaded(find_symbol, library).abi) {
    case HEDDLE_MPI_ABI_MPICH:
        *mpi = (mpi_workers){.world = 0x44000000, .byte = 0x4c00010d, .funneled = 1};
        return true;
    case HEDDLE_MPI_ABI_STANDARD:
        *mpi = (mpi_workers){.world = 257, .byte = 583, .funneled = 1024};
        return true;
    case HEDDLE_MPI_ABI_OPEN_MPI:
        *mpi = (mpi_workers){.world = (handle)dlsym(library, "ompi_mpi_comm_world"),
                             .byte = (handle)dlsym(library, "ompi_mpi_byte"),
                             .funneled = 1};
        return true;
    default:
        return false;
    }
}

static bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool find_functions(mpi_workers *mpi, void *library)
{
    return find_function(library, "PMPI_Init_thread", &mpi->init_thread) &&
           find_function(library, "PMPI_Comm_rank", &mpi->comm_rank) &&
           find_function(library, "PMPI_Comm_size", &mpi->comm_size) &&
           find_function(library, "PMPI_Send", &mpi->send) &&
           find_function(library, "PMPI_Recv", &mpi->recv) &&
           find_function(library, "PMPI_Finalize", &mpi->finalize);
}

hd_workers *hd_workers_mpi_join(const hd_placement *placement, const char *library, GError **error)
{
    void *loaded =
        load(library ? (const char *const[]){library, NULL} : usual_libraries(placement), error);
    if (!loaded)
        return NULL;
    mpi_workers mpi;
    int provided;
    if (!find_constants(&mpi, loaded) || !find_functions(&mpi, loaded) ||
        mpi.init_thread(NULL, NULL, mpi.funneled, &provided) != 0) {
        hd_fail(error, "%s is no MPI that heddle can start.\n" CURE,
                library ? library : "the library that was found");
        return NULL;
    }
    mpi.workers = (hd_workers){.send = send_bytes, .receive = receive_bytes};
    mpi.comm_rank(mpi.world, &mpi.workers.member);
    mpi.comm_size(mpi.world, &mpi.workers.size);
    if (placement->ranks ? mpi.workers.size == placement->ranks : mpi.workers.size > 1)
        return g_memdup2(&mpi, sizeof mpi);
    mpi.finalize();
    hd_fail(error, "MPI does not see the other processes that %s started.\n" CURE,
            placement->launcher);
    return NULL;
}

void hd_workers_mpi_leave(hd_workers *workers)
{
    ((mpi_workers *)workers)->finalize();
    g_free(workers);
}
