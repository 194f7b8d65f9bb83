/* Writes as late as a program can: in a callback of MPI_Finalize, or in a library's destructor. */
#include <stdio.h>

static void say(const char *name)
{
    static const char text[100];
    FILE *file = fopen(name, "w");
    for (int i = 0; file && i < 1000; i++)
        fwrite(text, 1, 100, file);
    if (file && *name == 'c')
        fclose(file);
}

#ifdef AS_LIBRARY
__attribute__((destructor)) static void at_unloading(void)
{
    say("destructor.out");
}
#else
#include <mpi.h>

static int at_deletion(MPI_Comm comm, int key, void *value, void *context)
{
    (void)comm, (void)key, (void)value, (void)context;
    say("callback.out");
    return MPI_SUCCESS;
}

int main(void)
{
    int key;
    MPI_Init(NULL, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_deletion, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Finalize();
}
#endif
