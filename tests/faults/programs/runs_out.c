/* Leaks what its first argument names, beside an innocent use of the same thing, until there is no
 * more. With a second argument it leaks nothing. */
#include "support/work.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static bool is_twin;

static void *idle(void *unused)
{
    return unused;
}

KEPT static void descriptors(bool as_sockets)
{
    for (int i = 0; i < 1000; i++) {
        int passing = open("/dev/zero", O_RDONLY);
        if (passing < 0)
            exit(1);
        close(passing);
        int kept = socket(AF_UNIX, SOCK_STREAM, 0); /* socket */
        if (!as_sockets) {
            close(kept);
            kept = open("/dev/null", O_RDONLY); /* open */
        }
        if (is_twin)
            close(kept);
    }
}

KEPT static void connections(void)
{
    struct sockaddr_un address = {AF_UNIX, "door"};
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    unlink(address.sun_path);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 1))
        abort();
    for (int i = 0; i < 1000; i++) {
        int client = socket(AF_UNIX, SOCK_STREAM, 0);
        if (connect(client, (struct sockaddr *)&address, sizeof address) != 0)
            abort();
        int kept = accept(listener, NULL, NULL); /* accept */
        if (kept < 0)
            exit(1);
        close(client);
        if (is_twin)
            close(kept);
    }
}

/* A child gets over its refusal, and then the parent fails for a reason of its own. */
KEPT static void another(void)
{
    if (fork() == 0) {
        while (open("/dev/null", O_RDONLY) >= 0)
            continue;
        exit(0);
    }
    wait(NULL);
    abort(); /* unrelated */
}

KEPT static void threads(void)
{
    for (int i = 0; i < 400; i++) {
        pthread_t passing, kept;
        if (pthread_create(&passing, NULL, idle, NULL) != 0)
            abort();
        pthread_join(passing, NULL);
        if (pthread_create(&kept, NULL, idle, NULL) != 0) /* thread */
            abort();
        if (is_twin)
            pthread_join(kept, NULL);
        rest(0.0005);
    }
}

KEPT static void mappings(const char *path)
{
    int file = open(path, O_RDONLY);
    for (int i = 0; i < (is_twin ? 100000 : 1 << 30); i++) {
        void *kept = mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0);
        if (kept == MAP_FAILED)
            abort();
        if (is_twin)
            munmap(kept, 1);
    }
}

#ifdef WITH_MPI
KEPT static void handles(const char *kind)
{
    static int cell;
    MPI_Comm comm, passing;
    MPI_Win window;
    MPI_Request request;
    for (int i = 0; i < (is_twin ? 50 : 300000); i++) {
        if (strcmp(kind, "requests") == 0) {
            MPI_Irecv(&cell, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request); /* request */
            if (is_twin) {
                MPI_Cancel(&request);
                MPI_Wait(&request, MPI_STATUS_IGNORE);
            }
            continue;
        }
        if (strcmp(kind, "windows") == 0) {
            MPI_Win_create(&cell, 1, 1, MPI_INFO_NULL, MPI_COMM_SELF, &window); /* window */
            if (is_twin)
                MPI_Win_free(&window);
        } else {
            MPI_Comm_dup(MPI_COMM_SELF, &comm); /* communicator */
            if (is_twin)
                MPI_Comm_free(&comm);
        }
        MPI_Comm_split(MPI_COMM_SELF, 0, 0, &passing);
        MPI_Comm_free(&passing);
    }
}
#endif

int main(int count, char **words)
{
    is_twin = count > 2;
#ifdef WITH_MPI
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        handles(words[1]);
    return MPI_Finalize();
#endif
    if (strcmp(words[1], "threads") == 0)
        threads();
    else if (strcmp(words[1], "connections") == 0)
        connections();
    else if (strcmp(words[1], "another") == 0)
        another();
    else if (strcmp(words[1], "mappings") == 0)
        mappings(words[0]);
    else
        descriptors(strcmp(words[1], "sockets") == 0);
}
