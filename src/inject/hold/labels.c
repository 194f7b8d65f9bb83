#include "inject/hold/labels.h"

#include "core/format/hold.h"
#include "core/os/task.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define STREAMS 2
#define LABEL_ROOM 16
#define INHERITED_DESCRIPTORS 1024
/* A line often comes in pieces, but a prompt never gets its end. */
#define REST_OF_LINE_MS 50

typedef struct {
    int from, to;
    bool inside_line;
    size_t length;
    char text[2048];
} stream;

/* One write, so that the launcher gets the label and the line together. */
static void pass_on(stream *self, int rank, const char *text, size_t length)
{
    char line[LABEL_ROOM + sizeof self->text];
    bool bare = self->inside_line || text[0] == HD_HOLD_MARK[0];
    size_t start = bare ? 0 : (size_t)snprintf(line, LABEL_ROOM, "[%d] ", rank);
    memcpy(line + start, text, length);
    self->inside_line = text[length - 1] != '\n';
    ssize_t written = 0;
    for (size_t done = 0; done < start + length && written >= 0; done += (size_t)written)
        written = write(self->to, line + done, start + length - done);
}

static void pass_lines(stream *self, int rank, bool with_rest)
{
    const char *next = self->text, *end = next + self->length;
    for (const char *stop; (stop = memchr(next, '\n', (size_t)(end - next))); next = stop + 1)
        pass_on(self, rank, next, (size_t)(stop + 1 - next));
    self->length = (size_t)(end - next);
    memmove(self->text, next, self->length);
    if (self->length > 0 && (with_rest || self->length == sizeof self->text)) {
        pass_on(self, rank, self->text, self->length);
        self->length = 0;
    }
}

static void take_input(stream *self, int rank)
{
    ssize_t count = read(self->from, self->text + self->length, sizeof self->text - self->length);
    if (count > 0)
        self->length += (size_t)count;
    else
        self->from = -1;
    pass_lines(self, rank, count <= 0);
}

static _Noreturn void relay(stream *streams, int rank)
{
    /* A launcher kills a failed rank's process group, and its last words would go with it. */
    setsid();
    hd_os_name_thread("heddle-labels");
    for (int file = 0; file < INHERITED_DESCRIPTORS; file++) {
        if (file != STDOUT_FILENO && file != STDERR_FILENO && file != streams[0].from &&
            file != streams[1].from)
            close(file);
    }
    while (streams[0].from >= 0 || streams[1].from >= 0) {
        struct pollfd watched[] = {{streams[0].from, POLLIN, 0}, {streams[1].from, POLLIN, 0}};
        bool has_rest = streams[0].length > 0 || streams[1].length > 0;
        int ready = poll(watched, STREAMS, has_rest ? REST_OF_LINE_MS : -1);
        for (int i = 0; i < STREAMS; i++) {
            if (ready == 0)
                pass_lines(&streams[i], rank, true);
            else if (watched[i].revents)
                take_input(&streams[i], rank);
        }
    }
    _exit(0);
}

/* A terminal in the place of a terminal, since programs buffer by what they write to. */
static bool open_like(int file, int *ends)
{
    struct termios settings;
    if (tcgetattr(file, &settings) != 0)
        return pipe(ends) == 0;
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY);
    ends[1] =
        ends[0] >= 0 && unlockpt(ends[0]) == 0 ? open(ptsname(ends[0]), O_RDWR | O_NOCTTY) : -1;
    settings.c_oflag &= ~(tcflag_t)OPOST;
    return ends[1] >= 0 && tcsetattr(ends[1], TCSANOW, &settings) == 0;
}

static bool start_relay(stream *streams, int rank)
{
    pid_t middle = fork();
    if (middle == 0) {
        pid_t last = fork();
        if (last == 0)
            relay(streams, rank);
        _exit(last < 0);
    }
    int status = 0;
    if (middle > 0)
        waitpid(middle, &status, 0);
    return middle > 0 && status == 0;
}

void hd_label_output(int rank)
{
    int out[2] = {-1, -1}, err[2] = {-1, -1};
    if (open_like(STDOUT_FILENO, out) && open_like(STDERR_FILENO, err) &&
        start_relay((stream[]){{.from = out[0], .to = STDOUT_FILENO},
                               {.from = err[0], .to = STDERR_FILENO}},
                    rank)) {
        dup2(out[1], STDOUT_FILENO);
        dup2(err[1], STDERR_FILENO);
    }
    for (int end = 0; end < 2; end++) {
        close(out[end]);
        close(err[end]);
    }
}
