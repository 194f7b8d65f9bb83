/* Each rank writes its part of one file through MPI-IO, in three ways, and reads it back. */
#include <mpi.h>

#define COUNT 1000

int main(int count, char **words)
{
    static double values[COUNT];
    int rank;
    MPI_File file;
    MPI_Request request;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_open(MPI_COMM_WORLD, "data.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                  &file);
    MPI_Offset part = sizeof values, start = 3 * part * rank;
    for (MPI_Offset i = 0; i < COUNT; i++)
        MPI_File_write_at(file, start + 8 * i, &values[i], 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, start + part, values, COUNT, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, start + 2 * part, values, COUNT, MPI_DOUBLE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_read_at(file, start, values, COUNT, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Finalize();
}
