/* Spends its time in the kernel, in a poll that then sleeps, so that a tick is often pending as the
 * sleep begins. It takes EINTR for a fault, and ends once there is a file "go". */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define WATCHED_MAX 65536

static struct pollfd watched[WATCHED_MAX];

int main(void)
{
    struct rlimit files;
    int ends[2];
    if (getrlimit(RLIMIT_NOFILE, &files) || pipe(ends))
        return 1;
    files.rlim_cur = files.rlim_max < WATCHED_MAX ? files.rlim_max : WATCHED_MAX;
    setrlimit(RLIMIT_NOFILE, &files);
    for (rlim_t i = 0; i < files.rlim_cur; i++)
        watched[i] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    close(open("ready.0", O_CREAT | O_WRONLY, 0600));
    while (access("go", F_OK) != 0) {
        if (poll(watched, files.rlim_cur, 1) != 0) {
            perror("poll");
            return 1;
        }
    }
    puts("unharmed");
    return 0;
}
