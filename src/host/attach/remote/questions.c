#include "host/attach/remote/questions.h"

#include "host/attach/remote/answer_mark.h"
#include "host/util/installation.h"
#include "host/util/subprocess.h"

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_AT_ONCE 64
#define MAX_OUTPUT_BYTES (1u << 30)

enum {
    OUT,
    ERR,
    STREAMS
};

static void free_question(void *data)
{
    hd_question *question = data;
    g_strfreev(question->command);
    json_decref(question->answer);
    g_free(question->failure);
    g_free(question);
}

GPtrArray *hd_questions_new(void)
{
    return g_ptr_array_new_with_free_func(free_question);
}

hd_question *hd_questions_add(GPtrArray *questions, GStrv command)
{
    hd_question *question = g_new0(hd_question, 1);
    question->command = command;
    g_ptr_array_add(questions, question);
    return question;
}

/* False if the deadline came first. */
static bool read_output(struct pollfd *streams, GString **texts, gint64 deadline)
{
    while (streams[OUT].fd >= 0 || streams[ERR].fd >= 0) {
        gint64 left = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
        if (left <= 0 || texts[OUT]->len + texts[ERR]->len > MAX_OUTPUT_BYTES)
            return false;
        if (poll(streams, STREAMS, (int)MIN(left, INT_MAX)) <= 0)
            continue;
        for (int i = 0; i < STREAMS; i++) {
            char buffer[16384];
            ssize_t count = streams[i].revents ? read(streams[i].fd, buffer, sizeof buffer) : -1;
            if (count > 0)
                g_string_append_len(texts[i], buffer, count);
            if (count == 0) {
                close(streams[i].fd);
                streams[i].fd = -1;
            }
        }
        /* ssh's shared connections keep stderr open long after the answer. */
        if (streams[OUT].fd < 0 && strstr(texts[OUT]->str, HD_ANSWER_MARK))
            break;
    }
    return true;
}

static char *describe_failure(const char *program, GString *errors, int status)
{
    const char *line = g_strchomp(errors->str), *last_break = strrchr(line, '\n');
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
        return g_strdup_printf("%s died of signal %d", program, WTERMSIG(status));
    if (*line)
        return g_strndup(last_break ? last_break + 1 : line, 300);
    return g_strdup_printf("%s ended without an answer", program);
}

static void ask(void *data, void *timeout)
{
    hd_question *question = data;
    uint64_t timeout_ns = *(const uint64_t *)timeout;
    /* Without a terminal ssh cannot wait for a password. */
    hd_subprocess_plan plan = {.streams = {HD_STREAM_NULL, HD_STREAM_PIPE, HD_STREAM_PIPE},
                               .own_session = true,
                               .ends_with_heddle = true};
    hd_subprocess child;
    g_autoptr(GError) error = NULL;
    if (!hd_subprocess_start(question->command, &plan, &child, &error)) {
        question->failure = g_strdup(error->message);
        return;
    }
    struct pollfd streams[STREAMS] = {{child.pipes[1], POLLIN, 0}, {child.pipes[2], POLLIN, 0}};
    g_autoptr(GString) output = g_string_new("");
    g_autoptr(GString) errors = g_string_new("");
    bool in_time = read_output(streams, (GString *[]){output, errors},
                               g_get_monotonic_time() + (gint64)(timeout_ns / 1000));
    for (int i = 0; i < STREAMS; i++) {
        if (streams[i].fd >= 0)
            close(streams[i].fd);
    }
    const char *mark = g_strrstr(output->str, HD_ANSWER_MARK);
    if (mark)
        question->answer = json_loads(mark + strlen(HD_ANSWER_MARK), JSON_DISABLE_EOF_CHECK, NULL);

    kill(question->answer ? child.pid : -child.pid, SIGKILL);
    int status = hd_subprocess_wait(child.pid);
    if (!question->answer)
        question->failure = in_time ? describe_failure(question->command[0], errors, status)
                                    : g_strdup_printf("no answer within %g s", timeout_ns / 1e9);
}

static void ask_all(GPtrArray *questions, uint64_t timeout_ns, guint at_once)
{
    if (questions->len == 0)
        return;
    GThreadPool *pool =
        g_thread_pool_new(ask, &timeout_ns, (int)MIN(questions->len, at_once), TRUE, NULL);
    for (guint i = 0; i < questions->len; i++)
        g_thread_pool_push(pool, g_ptr_array_index(questions, i), NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
}

void hd_questions_ask(GPtrArray *questions, uint64_t timeout_ns)
{
    ask_all(questions, timeout_ns, MAX_AT_ONCE);
}

void hd_questions_ask_at_once(GPtrArray *questions, uint64_t timeout_ns)
{
    ask_all(questions, timeout_ns, questions->len);
}

hd_question *hd_ask_host(GPtrArray *questions, const hd_remote_shell *shell, const char *host,
                         json_t *request)
{
    g_autofree char *own_path = hd_own_executable();
    g_autofree char *text = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    const char *command[] = {own_path, "remote", text, NULL};
    return hd_questions_add(questions, hd_remote_command(shell, host, command));
}

char *hd_host_problem(const char *host, const hd_question *question)
{
    return g_strdup_printf("cannot reach host %s through %s: %s.\n"
                           "It needs this heddle at the same path. --rsh names another remote "
                           "shell, and --timeout waits longer.",
                           host, question->command[0],
                           question->failure ? question->failure : "its answer is incomplete");
}
