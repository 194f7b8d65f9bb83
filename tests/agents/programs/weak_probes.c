/* With PLUG_IN, a library that tests weak references, in its constructor and later. Otherwise a
 * program that opens such libraries, each in a scope of its own, and closes those after a "-". */
#include <dlfcn.h>
#include <stdio.h>

#ifdef PLUG_IN
void GOMP_barrier(void) __attribute__((weak));
int MPI_Initialized(int *flag) __attribute__((weak));
void tbb_wait(void) __asm__(
    "_ZN3tbb6detail2r14waitERNS0_2d112wait_contextERNS2_18task_group_contextE")
    __attribute__((weak));
int cuptiSubscribe(void) __attribute__((weak));

static void look(const char *when)
{
    printf("%s %d %d %d %d\n", when, !!GOMP_barrier, !!MPI_Initialized, !!tbb_wait,
           !!cuptiSubscribe);
}

__attribute__((constructor)) static void begin(void)
{
    look("constructor");
}

void ask(void)
{
    look("later");
}
#else
int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        void *library = dlopen(paths[i] + (*paths[i] == '-'), RTLD_NOW | RTLD_LOCAL);
        ((void (*)(void))dlsym(library, "ask"))();
        if (*paths[i] == '-')
            dlclose(library);
    }
    return 0;
}
#endif
