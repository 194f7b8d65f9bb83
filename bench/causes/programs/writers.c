/* Writes its results badly or well: writers WAY [cured]. With -DWITH_MPI it has more ways. */
#include <fcntl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define NOINLINE __attribute__((noinline))
#define STEPS 10
#define VALUES 200000

static double values[2 * VALUES];
static bool cured;
static int rank, ranks = 1;

static NOINLINE void compute(void)
{
    for (int pass = 0; pass < 12; pass++) {
        for (int i = 0; i < VALUES; i++)
            values[i] = sin(values[i] + i);
    }
}

static void put(int file, const void *data, size_t size)
{
    if (write(file, data, size) != (ssize_t)size)
        abort();
}

static NOINLINE void write_values(int file)
{
    int each = cured ? VALUES : 1;
    for (int i = 0; i < VALUES; i += each)
        put(file, &values[i], each * sizeof *values);
}

static NOINLINE void sync_records(int file)
{
    for (int i = 0; i < 100; i++) {
        put(file, values, 256);
        if (!cured)
            fsync(file);
    }
}

static NOINLINE void flush_records(FILE *stream)
{
    for (int i = 0; i < VALUES / 2; i++) {
        fwrite(&values[i], sizeof *values, 1, stream);
        if (!cured)
            fflush(stream);
    }
}

static NOINLINE void append_records(FILE *stream)
{
    for (int i = 0; i < VALUES / 15; i++) {
        FILE *log = cured ? stream : fopen("records.log", "a");
        fwrite(&values[i], sizeof *values, 1, log);
        if (!cured)
            fclose(log);
    }
}

static NOINLINE void poll_for_stop(void)
{
    struct stat status;
    for (int i = 0; i < (cured ? 1 : VALUES / 3); i++) {
        if (stat("stop-now", &status) == 0)
            exit(0);
    }
}

static NOINLINE void print_values(FILE *stream, int count)
{
    if (cured)
        fwrite(values, sizeof *values, count, stream);
    for (int i = 0; !cured && i < count; i++)
        fprintf(stream, "%.15e\n", values[i]);
}

static NOINLINE void save_everything(int file)
{
    for (int i = 0; i < (cured ? 1 : 300); i++) {
        put(file, values, sizeof values);
        lseek(file, 0, SEEK_SET);
    }
}

static NOINLINE void load_everything(int file)
{
    static double copy[2 * VALUES];
    put(file, values, lseek(file, 0, SEEK_CUR) ? 0 : sizeof values);
    for (int i = 0; i < (cured ? 1 : 300); i++) {
        if (pread(file, copy, sizeof copy, 0) != sizeof copy)
            abort();
    }
}

#ifdef WITH_MPI
static NOINLINE void write_interleaved(MPI_File file)
{
    int each = cured ? VALUES / 5 : 1;
    for (MPI_Offset i = 0; i < VALUES / 5; i += each)
        MPI_File_write_at(file, 8 * (i * ranks + (MPI_Offset)rank * each), &values[i], each,
                          MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static NOINLINE void write_together(MPI_File file)
{
    int each = cured ? VALUES / 50 : 1;
    for (MPI_Offset i = 0; i < VALUES / 50; i += each)
        MPI_File_write_at_all(file, 8 * (i * ranks + (MPI_Offset)rank * each), &values[i], each,
                              MPI_DOUBLE, MPI_STATUS_IGNORE);
}

static NOINLINE void print_for_all(FILE *stream, MPI_File file)
{
    static double all[VALUES];
    int count = VALUES / ranks;
    if (cured) {
        MPI_File_write_at_all(file, (MPI_Offset)8 * count * rank, values, count, MPI_DOUBLE,
                              MPI_STATUS_IGNORE);
        return;
    }
    MPI_Gather(values, count, MPI_DOUBLE, all, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < count * ranks; i++)
        fprintf(stream, "%.15e\n", all[i]);
}

/* It reads what the first step has written. */
static NOINLINE void parse_for_all(FILE *stream, MPI_File file)
{
    static bool is_written;
    static double input[VALUES];
    int count = VALUES / ranks;
    if (!is_written)
        print_for_all(stream, file);
    is_written = true;
    if (cured) {
        MPI_File_read_at_all(file, (MPI_Offset)8 * count * rank, input, count, MPI_DOUBLE,
                             MPI_STATUS_IGNORE);
        return;
    }
    char line[64];
    fseek(stream, 0, SEEK_SET);
    for (int i = 0; rank == 0 && i < VALUES && fgets(line, sizeof line, stream); i++)
        input[i] = strtod(line, NULL);
    MPI_Bcast(input, VALUES, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}
#endif

int main(int count, char **words)
{
    const char *way = words[1];
    cured = count > 2;
#ifdef WITH_MPI
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File shared;
    MPI_File_open(MPI_COMM_WORLD, "shared.bin",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &shared);
#endif
    char name[32];
    snprintf(name, sizeof name, "out.%d", rank);
    FILE *stream = fopen(name, "w+");
    int file = fileno(stream);
    for (int step = 0; step < STEPS; step++) {
        compute();
#define WAY(call, ...)           \
    if (strcmp(way, #call) == 0) \
    call(__VA_ARGS__)
        WAY(write_values, file);
        WAY(sync_records, file);
        WAY(flush_records, stream);
        WAY(append_records, stream);
        WAY(poll_for_stop, );
        WAY(print_values, stream, VALUES);
        WAY(save_everything, file);
        WAY(load_everything, file);
#ifdef WITH_MPI
        WAY(write_interleaved, shared);
        WAY(write_together, shared);
        WAY(print_for_all, stream, shared);
        WAY(parse_for_all, stream, shared);
        MPI_Barrier(MPI_COMM_WORLD);
#endif
    }
    unlink(name);
    unlink("records.log");
    fclose(stream);
#ifdef WITH_MPI
    MPI_File_close(&shared);
    MPI_Finalize();
#endif
}
