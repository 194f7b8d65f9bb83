/* Learns its rank and their number from its arguments, as if from a launcher that heddle does not
 * know. */
#include <mpi.h>
#include <stdlib.h>

int main(int count, char **words)
{
    if (count < 3 || setenv("PMI_RANK", words[1], 1) != 0 || setenv("PMI_SIZE", words[2], 1) != 0)
        return 2;
    MPI_Init(&count, &words);
    return MPI_Finalize();
}
