/* Values that are too long for gdb to show. Rank 2's differ from the others' near their ends. */
#include <complex.h>
#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define LARGE 300000
#define ENDLESS (1L << 42)

typedef float real;

struct mesh {
    int cells;
    double weights[400];
    char name[8];
};

int calls, grid[3][300], same[1000];
double *heap, large[LARGE];
char *endless;

int (*counted(void))[300]
{
    calls++;
    return &grid[2];
}

static void look(int rank, const char *text)
{
    struct mesh mesh = {400, {0}, "a, b...}"};
    real singles[300];
    double complex waves[3] = {1, 3 + 4 * I, rank == 2 ? -2 * I : 2};
    long double wide[2] = {0.5L, rank};
    unsigned long counts[2] = {7, -1UL};
    short runs[3000];
    int varying[rank + 2];
    memset(varying, 0, sizeof varying);
    for (int i = 0; i < 400; i++)
        mesh.weights[i] = i + (rank == 2 && i == 399);
    for (int i = 0; i < 300; i++)
        singles[i] = rank == 2 && i >= 250 ? NAN : (real)i / 2;
    for (int i = 0; i < 3000; i++)
        runs[i] = (short)(i / 20 - (rank == 2 && i == 2990));
    MPI_Barrier(MPI_COMM_WORLD); /* FILLED */
    (void)text, (void)mesh, (void)singles, (void)waves, (void)wide, (void)counts, (void)runs;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char text[501] = "";
    heap = malloc(1000 * sizeof *heap);
    endless = mmap(NULL, ENDLESS, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    for (int i = 0; i < 1000; i++)
        heap[i] = same[i] = i;
    for (int i = 0; i < 900; i++)
        grid[i / 300][i % 300] = i;
    for (int i = 0; i < LARGE; i++)
        large[i] = i;
    for (int i = 0; i < 500; i++)
        text[i] = (char)('a' + i % 26);
    if (rank == 2) {
        heap[700] = grid[2][250] = -1;
        large[LARGE - 1] = INFINITY;
        text[450] = '!';
    }
    look(rank, text);
    MPI_Finalize();
    return 0;
}
