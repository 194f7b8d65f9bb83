/* Run by the build: writes the runtime's name and meaning of each error as C, to the file that it
 * is given. A static runtime keeps these to itself. It needs no driver. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **words)
{
    FILE *output = count == 2 ? fopen(words[1], "w") : NULL;
    if (!output)
        return 1;
    for (int result = 1; result <= cudaErrorUnknown; result++) {
        const char *name = cudaGetErrorName((cudaError_t)result);
        if (strncmp(name, "cudaError", strlen("cudaError")) != 0)
            continue;
        fprintf(output, "{%d, \"%s\", \"", result, name);
        for (const char *letter = cudaGetErrorString((cudaError_t)result); *letter; letter++)
            fprintf(output, "\\%03o", (unsigned char)*letter);
        fputs("\"},\n", output);
    }
    return fclose(output) != 0;
}
