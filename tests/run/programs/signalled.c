/* Prints each signal that it gets, with its value, until its input ends. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int heard[2];

static void note(int signal, siginfo_t *info, void *context)
{
    (void)context;
    int words[] = {signal, info->si_code == SI_QUEUE ? info->si_value.sival_int : 0};
    if (write(heard[1], words, sizeof words) < 0)
        _exit(1);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (pipe(heard) != 0)
        return 1;
    /* With an argument it keeps the default actions. */
    for (int signal = 1; argc == 1 && signal <= SIGRTMAX; signal++)
        sigaction(signal, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO}, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", (int)getpid());
    for (struct pollfd files[] = {{heard[0], POLLIN, 0}, {0, POLLIN, 0}};;) {
        int words[2];
        if (poll(files, 2, -1) <= 0)
            continue;
        if (!files[0].revents)
            return 0;
        if (read(heard[0], words, sizeof words) == sizeof words)
            printf("%d %d\n", words[0], words[1]);
    }
}
