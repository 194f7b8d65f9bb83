/* Each case is correct, or with the argument "wrong" has the faults whose rules its lines name. MPI
 * survives them all. For two ranks. */
/* Each rule must stay on the line of its call. */
// clang-format off
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define EITHER(right, faulty) (wrong ? (faulty) : (right))
#define IGNORE MPI_STATUS_IGNORE

static int wrong, rank, other;
static MPI_Comm comm;
static void *in, *out; /* on the heap, which has no types */

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Datatype second)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second}, &type);
    MPI_Type_commit(&type);
    return type;
}

static void types(void)
{
    MPI_Datatype sent = pair_of(MPI_INT, MPI_FLOAT);
    MPI_Datatype taken = EITHER(pair_of(MPI_INT, MPI_FLOAT), pair_of(MPI_FLOAT, MPI_INT));
    if (rank == 0) {
        MPI_Send(out, 3, MPI_INT, 1, 0, comm); // the first send
        MPI_Send(out, 2, sent, 1, 0, comm);
        MPI_Send(out, 1, MPI_INT, 1, 0, comm);
        MPI_Send(out, 8, MPI_PACKED, 1, 0, comm);
        MPI_Send(out, 4, MPI_INT, 1, 0, comm);
    } else {
        MPI_Recv(in, 5, EITHER(MPI_INT, MPI_FLOAT), 0, 0, comm, IGNORE); // @type-mismatch
        MPI_Recv(in, 3, taken, MPI_ANY_SOURCE, 0, comm, IGNORE);         // @type-mismatch
        MPI_Recv(in, 1, taken, 0, MPI_ANY_TAG, comm, IGNORE);            // @type-mismatch
        MPI_Recv(in, 1, MPI_DOUBLE, 0, 0, comm, IGNORE);
        MPI_Recv(in, EITHER(4, 3), MPI_INT, 0, MPI_ANY_TAG, comm, IGNORE); // @truncation
    }
    MPI_Type_free(&sent);
    MPI_Type_free(&taken);
}

static void requests(void)
{
    MPI_Request r[3];
    MPI_Message message;
    if (rank == 0) {
        for (int i = 0; i < 6; i++)
            MPI_Send(out, 1, i % 2 ? MPI_FLOAT : MPI_INT, 1, 0, comm);
        MPI_Send(out, 2, MPI_INT, 1, 1, comm);
        return;
    }
    /* They end in another order than they match in. */
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &r[0]);
    MPI_Irecv((int *)in + 1, 1, MPI_FLOAT, 0, 0, comm, &r[1]);
    MPI_Irecv((int *)in + 2, 1, EITHER(MPI_INT, MPI_FLOAT), 0, 0, comm, &r[2]); // @type-mismatch
    for (int i = 2; i >= 0; i--)
        MPI_Wait(&r[i], IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, 0, comm, &message, IGNORE);
    MPI_Recv(in, 1, MPI_INT, 0, 0, comm, IGNORE);
    MPI_Mrecv(in, 1, EITHER(MPI_FLOAT, MPI_INT), &message, IGNORE);   // @type-mismatch
    MPI_Recv_init(in, 1, EITHER(MPI_FLOAT, MPI_INT), 0, 0, comm, r); // @type-mismatch
    MPI_Start(r);
    for (int done = 0; !done;)
        MPI_Test(r, &done, IGNORE);
    MPI_Request_free(r);
    MPI_Irecv(in, 1, MPI_DOUBLE, 0, 9, comm, r);
    MPI_Cancel(r);
    MPI_Wait(r, IGNORE);
    MPI_Irecv(in, EITHER(2, 1), MPI_INT, 0, 1, comm, r); // @truncation
    MPI_Wait(r, IGNORE);
}

static void unreceived(void)
{
    /* The message's communicator is never freed. The next one could inherit the message, and for one
     * left in MPI_COMM_WORLD, MPICH 5 fails in MPI_Finalize and has the other rank killed. */
    MPI_Comm lasting;
    MPI_Comm_dup(MPI_COMM_WORLD, &lasting);
    if (rank == 0)
        MPI_Send(out, 1, MPI_INT, 1, 77, lasting); // @never-received
    else if (!wrong)
        MPI_Recv(in, 1, MPI_INT, 0, 77, lasting, IGNORE);
    if (!wrong)
        MPI_Comm_free(&lasting);
}

static void head_to_head(void)
{
    for (int i = 0; i < 140; i++) {
        int sends_first = rank == 0 || (wrong && i >= 100);
        if (!sends_first)
            MPI_Recv(in, 1, MPI_INT, other, 0, comm, IGNORE);
        MPI_Send(out, 1, MPI_INT, other, 0, comm); // @needs-buffering
        if (sends_first)
            MPI_Recv(in, 1, MPI_INT, other, 0, comm, IGNORE);
    }
}

static void overtaking(void)
{
    MPI_Request r[2];
    if (rank == 0) {
        MPI_Isend(out, 1, MPI_INT, 1, 1, comm, &r[0]); // @needs-buffering
        MPI_Isend(out, 1, MPI_INT, 1, 2, comm, &r[1]);
        MPI_Wait(&r[1], IGNORE);
        if (wrong)
            MPI_Wait(&r[0], IGNORE);
        MPI_Barrier(comm);
        MPI_Wait(&r[0], IGNORE);
    } else {
        MPI_Recv(in, 1, MPI_INT, 0, 2, comm, IGNORE);
        MPI_Barrier(comm);
        MPI_Recv(in, 1, MPI_INT, 0, 1, comm, IGNORE);
    }
}

static void early_root(void)
{
    if (rank == 1 && wrong)
        MPI_Recv(in, 1, MPI_INT, 0, 0, comm, IGNORE);
    if (rank == 0) {
        MPI_Bcast(in, 0, MPI_INT, 0, comm); // @needs-buffering
        MPI_Ssend(out, 1, MPI_INT, 1, 0, comm);
    } else {
        MPI_Bcast(in, 0, MPI_INT, 0, comm);
    }
    if (rank == 1 && !wrong)
        MPI_Recv(in, 1, MPI_INT, 0, 0, comm, IGNORE);
}

static void buffered_by_the_program(void)
{
    static char space[1024];
    int size;
    void *detached;
    MPI_Buffer_attach(space, sizeof space);
    MPI_Bsend(out, 1, MPI_INT, other, 0, comm);
    MPI_Recv(in, 1, MPI_INT, other, 0, comm, IGNORE);
    MPI_Buffer_detach(&detached, &size);
    MPI_Sendrecv(out, 1, MPI_INT, other, 0, in, 1, MPI_INT, other, 0, comm, IGNORE);
}

static void collectives(void)
{
    int odd = wrong && rank, ones[] = {1, 1}, at[] = {0, 1};
    MPI_Datatype type = odd ? MPI_FLOAT : MPI_INT;
    MPI_Request r;
    MPI_Allreduce(out, in, 1, MPI_INT, odd ? MPI_MAX : MPI_SUM, comm); // @collective-op
    MPI_Bcast(in, 0, MPI_INT, odd, comm);                              // @collective-root
    MPI_Bcast(in, 2, type, 0, comm);                                   // @collective-type
    MPI_Ibcast(in, 2, type, 0, comm, &r);                              // @collective-type
    MPI_Wait(&r, IGNORE);
    MPI_Gather(out, odd ? 1 : 2, MPI_INT, in, 2, MPI_INT, 0, comm);      // @collective-size
    MPI_Gatherv(out, 1, type, in, ones, at, MPI_INT, 0, comm);           // @collective-type
    MPI_Scatterv(out, ones, at, MPI_INT, in, 1, type, 0, comm);          // @collective-type
    MPI_Alltoallv(out, ones, at, type, in, ones, at, type, comm);        // @collective-type
    MPI_Allgather(out, 1, MPI_INT, in, 1, EITHER(MPI_INT, MPI_FLOAT), comm); // @collective-type
    MPI_Bcast(in, 1, odd ? MPI_2INT : MPI_FLOAT_INT, 0, comm);           // @collective-type
    MPI_Bcast(in, rank ? 2 : 1, rank ? MPI_INT : MPI_2INT, 0, comm);
    /* Arguments that MPI ignores may be anything. */
    MPI_Gather(rank ? out : MPI_IN_PLACE, rank ? 1 : -1, rank ? MPI_INT : MPI_DATATYPE_NULL,
               rank ? NULL : in, rank ? -1 : 1, rank ? MPI_DATATYPE_NULL : MPI_INT, 0, comm);
}

static void arguments(void)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Group group;
    int size;
    MPI_Send(out, 1, MPI_INT, EITHER(MPI_PROC_NULL, 2), 0, comm);               // @invalid-argument
    MPI_Send(out, EITHER(1, -1), MPI_INT, MPI_PROC_NULL, 0, comm);              // @invalid-argument
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, EITHER(MPI_ANY_TAG, -7), comm, IGNORE); // @invalid-argument
    MPI_Comm_size(EITHER(comm, MPI_COMM_NULL), &size);                          // @invalid-argument
    MPI_Comm_size(comm, EITHER(&size, NULL));                                   // @invalid-argument
    MPI_Bcast(in, 1, MPI_INT, EITHER(0, 2), comm);                              // @invalid-argument
    MPI_Bcast(in, 1, EITHER(MPI_INT, MPI_DATATYPE_NULL), 0, comm);              // @invalid-argument
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, EITHER(MPI_SUM, MPI_BAND), comm);     // @invalid-argument
    MPI_Allreduce(out, in, 1, MPI_INT, EITHER(MPI_SUM, MPI_OP_NULL), comm);     // @invalid-argument
    MPI_Allreduce(EITHER(MPI_IN_PLACE, in), in, 2, MPI_INT, MPI_SUM, comm);     // @aliased-buffers
    if (!MPI_Type_vector(2, EITHER(1, -1), 2, MPI_INT, &type))                  // @invalid-argument
        MPI_Type_free(&type);
    MPI_Comm_group(comm, &group);
    MPI_Group part = MPI_GROUP_NULL;
    if (!MPI_Group_incl(group, 1, (int[]){EITHER(1, 5)}, &part)) // @mpi-error
        MPI_Group_free(&part);
    MPI_Group_free(&group);
}

static double table[4];

static void variables(void)
{
    int few[4] = {0};
    struct {
        int count;
        double mean;
    } summary = {0};
    if (rank == 0) {
        MPI_Send(few, 2, MPI_INT, 1, 0, comm);
        MPI_Send(table + 1, EITHER(3, 4), MPI_DOUBLE, 1, 0, comm); // @buffer-size
        MPI_Send(few, 1, EITHER(MPI_INT, MPI_FLOAT), 1, 0, comm);  // @buffer-type
        MPI_Send(&summary.mean, 1, MPI_DOUBLE, 1, 0, comm);
    } else {
        MPI_Recv(few, EITHER(4, 5), MPI_INT, 0, 0, comm, IGNORE); // @buffer-size
        MPI_Recv(in, 4, MPI_DOUBLE, 0, 0, comm, IGNORE);
        MPI_Recv(few, sizeof few, MPI_BYTE, 0, 0, comm, IGNORE);
        MPI_Recv(&summary, sizeof summary, MPI_BYTE, 0, 0, comm, IGNORE);
    }
}

static void windows(void)
{
    MPI_Win win;
    void *base;
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, comm, &base, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (!wrong)
        MPI_Win_lock(MPI_LOCK_SHARED, other, 0, win);
    MPI_Get(in, 1, MPI_INT, other, 0, 1, MPI_INT, win); // @window-epoch
    if (!wrong)
        MPI_Win_unlock(other, win);
    MPI_Win_fence(0, win);
    MPI_Get(in, 2, MPI_INT, other, EITHER(2, 3), 2, MPI_INT, win);                 // @window-bounds
    MPI_Put(out, 1, MPI_INT, other, 0, 1, EITHER(MPI_INT, MPI_FLOAT), win);        // @type-mismatch
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

static void *call_from_thread(void *unused)
{
    int size;
    MPI_Comm_size(comm, &size); // @thread-level
    return unused;
}

static void threads(void)
{
    pthread_t thread;
    if (wrong && !pthread_create(&thread, NULL, call_from_thread, NULL))
        pthread_join(thread, NULL);
    else
        call_from_thread(NULL);
}

static void missing_collective(void)
{
    if (rank == 0 || !wrong)
        MPI_Bcast(in, 0, MPI_INT, 0, MPI_COMM_WORLD);
}

/* As libraries do, which end their work from inside MPI_Finalize. */
static int last_words(MPI_Comm self, int key, void *value, void *state)
{
    return rank ? MPI_Recv(in, 1, MPI_INT, 0, 5, MPI_COMM_WORLD, IGNORE)
                : MPI_Send(out, 1, MPI_INT, 1, 5, MPI_COMM_WORLD);
}

int main(int count, char **words)
{
    static void (*const cases[])(void) = {types, requests, unreceived, head_to_head, overtaking, early_root,
        buffered_by_the_program, collectives, arguments, variables, windows, threads, missing_collective};
    int provided, key;
    MPI_Errhandler handler;
    wrong = count > 1 && !strcmp(words[1], "wrong");
    in = calloc(1, 256);
    out = calloc(1, 256);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    if (handler != MPI_ERRORS_ARE_FATAL)
        abort();
    MPI_Errhandler_free(&handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, EITHER(MPI_ERRORS_ARE_FATAL, MPI_ERRORS_RETURN));
    MPI_Comm_set_errhandler(MPI_COMM_SELF, EITHER(MPI_ERRORS_ARE_FATAL, MPI_ERRORS_RETURN));
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_words, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        cases[i]();
        if (cases[i] != missing_collective)
            MPI_Barrier(comm);
        MPI_Comm_free(&comm);
    }
    MPI_Finalize(); // @collective-missing
    free(in);
    free(out);
    return 0;
}
