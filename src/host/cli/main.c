/* Picks the command. */
#include "host/cli/command.h"
#include "host/run/own_stack.h"
#include "host/run/system.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define HD_ENTRY(name) extern const hd_command name;
#include "registry/command.inc"
#undef HD_ENTRY

static const hd_command *const commands[] = {
#define HD_ENTRY(name) &(name),
#include "registry/command.inc" // NOLINT(readability-duplicate-include)
    NULL};

static void print_overview(FILE *stream)
{
    fputs("heddle tells you why a parallel program is slow, stuck or dead.\n\n"
          "Usage: heddle COMMAND [options]\n\nCommands:\n",
          stream);
    for (const hd_command *const *command = commands; *command; command++) {
        if (!(*command)->is_hidden)
            fprintf(stream, "  %-8s%s\n", (*command)->name, (*command)->summary);
    }
    fputs("\nExample:\n  heddle run mpirun -n 4 ./app\n\n"
          "`heddle COMMAND --help` gives a command's options.\n",
          stream);
}

static int run_command(const char *name, int argc, char **argv)
{
    for (const hd_command *const *command = commands; *command; command++) {
        if (g_ascii_strcasecmp((*command)->name, name) == 0)
            return hd_command_main(*command, argc, argv);
    }
    hd_say("there is no command '%s'.\n"
           "To profile a program, use `heddle run %s`; `heddle --help` lists the commands.",
           name, name);
    return HD_STATUS_WRONG_CALL;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return HD_STATUS_WRONG_CALL;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("heddle " HD_VERSION);
        return HD_STATUS_OK;
    }
    if (!g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, argv[1]))
        return run_command(argv[1], argc - 1, argv + 1);
    if (argc > 2)
        return run_command(argv[2], 2, (char *[]){argv[2], (char[]){"--help"}, NULL});
    print_overview(stdout);
    return HD_STATUS_OK;
}

static void do_nothing(G_GNUC_UNUSED int signal)
{
}

/* Past `ulimit -f` a write then fails, and is reported. Children do not inherit a handler. */
static void survive_file_size_limit(void)
{
    struct sigaction inherited;
    if (sigaction(SIGXFSZ, NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
        sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = do_nothing}, NULL);
}

/* A shell leaves its loop at Ctrl-C only if the command died of that signal. A core of heddle's
 * could replace the program's. Returns only in a container's first process, which cannot die so. */
static int die_of(int number)
{
    hd_forbid_core_dump();
    signal(number, SIG_DFL);
    sigset_t fatal = hd_signal_set(number);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    kill(getpid(), number);
    return 128 + number;
}

static int run_to_the_end(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == HD_STATUS_OK) {
        hd_say("cannot write the output: %s.\nSend it somewhere with room.", g_strerror(errno));
        return HD_STATUS_FAILED;
    }
    return status > HD_STATUS_SIGNALLED ? die_of(status - HD_STATUS_SIGNALLED) : status;
}

int main(int argc, char **argv)
{
    survive_file_size_limit();
    return hd_run_on_own_stack(run_to_the_end, argc, argv);
}
