/* Makes each kind of quick call often enough for the short way, with one rank that sends to itself.
 * With an argument it then crashes. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define TURNS 3000
#ifdef MPICH
#define FAILS 1
#else
#define FAILS 0 /* Open MPI lets a message to oneself be too long. */
#endif
#define CHECK(condition) ((condition) ? (void)0 : (void)(printf("line %d\n", __LINE__), exit(1)))

static MPI_Comm comm;
static int out[8] = {7, 8}, in[8];

static void blocking(int turn)
{
    /* Each turn frees a type, whose handle the next turn gets for a type of another size. */
    MPI_Datatype type;
    MPI_Type_contiguous(1 + turn % 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Status status;
    int flag;
    MPI_Bsend(out, 1, type, 0, 5, comm); /* @derived */
    MPI_Type_free(&type);
    MPI_Probe(0, 5, comm, &status);
    MPI_Iprobe(0, 5, comm, &flag, &status); /* @probe */
    CHECK(flag && status.MPI_TAG == 5);
    MPI_Recv(in, 8, MPI_INT, 0, 5, comm, turn % 3 ? MPI_STATUS_IGNORE : &status); /* @receive */
    MPI_Send(out, 8, MPI_INT, MPI_PROC_NULL, 5, comm);                            /* @nobody */
    MPI_Sendrecv(out, 3, MPI_INT, 0, 6, in, 8, MPI_INT, 0, 6, comm, &status);     /* @exchange */
    CHECK(in[1] == 8 && status.MPI_TAG == 6 && MPI_Wtime() >= 0);
}

static void complete(int way, MPI_Request requests[2])
{
    MPI_Status statuses[2];
    int flag, indices[2];
    while (requests[0] != MPI_REQUEST_NULL || requests[1] != MPI_REQUEST_NULL) {
        MPI_Request *either = &requests[requests[0] == MPI_REQUEST_NULL];
        switch (way) {
        case 0:
            MPI_Wait(either, MPI_STATUS_IGNORE);
            break;
        case 1:
            MPI_Waitall(2, requests, statuses);
            CHECK(statuses[1].MPI_TAG == 9);
            break;
        case 2:
            MPI_Waitany(2, requests, indices, MPI_STATUS_IGNORE);
            break;
        case 3:
            MPI_Waitsome(2, requests, &flag, indices, statuses);
            break;
        case 4:
            MPI_Test(either, &flag, statuses);
            break;
        case 5:
            MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
            break;
        case 6:
            MPI_Testany(2, requests, indices, &flag, statuses);
            break;
        default:
            MPI_Testsome(2, requests, &flag, indices, MPI_STATUSES_IGNORE);
        }
    }
}

static void nonblocking(int way)
{
    MPI_Request requests[2];
    int flag;
    MPI_Irecv(in, 8, MPI_INT, 0, 9, comm, &requests[1]); /* @expect */
    MPI_Test(&requests[1], &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Isend(out, 5, MPI_INT, 0, 9, comm, &requests[0]); /* @isend */
    complete(way, requests);
}

/* One wait for a usual receive, a persistent one, a cancelled one, and one that may fail. */
static void unusual(MPI_Request persistent, int fails)
{
    MPI_Request requests[4] = {[1] = persistent};
    MPI_Irecv(in, 2, MPI_INT, 0, 1, comm, &requests[0]);     /* @usual */
    MPI_Start(&requests[1]);                                 /* @start */
    MPI_Irecv(in + 4, 2, MPI_INT, 0, 3, comm, &requests[2]); /* @cancelled */
    MPI_Cancel(&requests[2]);
    MPI_Irecv(in + 6, 1, MPI_INT, 0, 4, comm, &requests[3]); /* @short */
    MPI_Send(out, 2, MPI_INT, 0, 1, comm);
    MPI_Send(out, 1, MPI_INT, 0, 2, comm);
    MPI_Send(out, 1 + fails, MPI_INT, 0, 4, comm);
    CHECK(MPI_Waitall(3, requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
    CHECK(!MPI_Wait(&requests[3], MPI_STATUS_IGNORE) == !fails);
}

int main(int argc, char **argv)
{
    static char buffer[1 << 16];
    MPI_Init(&argc, &argv);
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Request persistent;
    MPI_Recv_init(in + 2, 2, MPI_INT, 0, 2, comm, &persistent);
    for (int turn = 0; turn < TURNS; turn++) {
        unusual(persistent, FAILS && turn % 1000 == 999);
        for (int way = 0; way < 8; way++)
            nonblocking(way);
        blocking(turn);
        CHECK(MPI_Send(out, 1, MPI_INT, 1, 0, comm) != MPI_SUCCESS); /* @refused */
    }
    if (argc > 1)
        raise(SIGSEGV);
    MPI_Request_free(&persistent);
    MPI_Finalize();
    return 0;
}
