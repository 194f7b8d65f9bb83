#include "host/symbols/macho/dsym_lines.h"

#include "host/symbols/source_names.h"
#include "host/util/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SYMBOLIZER "llvm-symbolizer"
#define PATIENCE_MS 60000
#define ANSWER_BYTES_MAX (16 << 20)

struct hd_dsym_lines {
    const hd_macho_file *dsym;
    GStringChunk *texts;
    bool has_failed;
    hd_subprocess reader; /* its id is 0 until it runs */
    int socket;
};

/* Homebrew keeps LLVM off the PATH. */
char *hd_symbolizer_find(void)
{
    static const char *const places[] = {SYMBOLIZER, "/opt/homebrew/opt/llvm/bin/" SYMBOLIZER,
                                         "/usr/local/opt/llvm/bin/" SYMBOLIZER};
    char *path = NULL;
    for (size_t i = 0; !path && i < G_N_ELEMENTS(places); i++)
        path = g_find_program_in_path(places[i]);
    return path;
}

hd_dsym_lines *hd_dsym_lines_new(const hd_macho_file *dsym, GStringChunk *texts)
{
    return g_memdup2(&(hd_dsym_lines){.dsym = dsym, .texts = texts}, sizeof(hd_dsym_lines));
}

void hd_dsym_lines_free(hd_dsym_lines *lines)
{
    if (lines->reader.pid) {
        close(lines->socket);
        hd_subprocess_kill(lines->reader.pid);
    }
    g_free(lines);
}

static bool start(hd_dsym_lines *lines, GError **error)
{
    g_autofree char *program = hd_symbolizer_find();
    if (!program)
        return hd_fail(error,
                       SYMBOLIZER " is not on the PATH.\n"
                                  "Install it with `brew install llvm` or `apt install llvm`");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return hd_fail(error, "%s", g_strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    g_autofree char *file = g_strconcat("--obj=", lines->dsym->path, NULL);
    bool is_arm = lines->dsym->macho.processor == HD_MACHO_ARM64;
    const char *command[] = {program,
                             "--inlines",
                             "--no-demangle",
                             file,
                             is_arm ? "--default-arch=arm64" : "--default-arch=x86_64",
                             NULL};
    /* Its variables would change what it prints, or have it ask servers. */
    hd_subprocess_plan plan = {(char *[]){NULL}, .streams = {ends[1], ends[1], HD_STREAM_NULL}};
    bool started = hd_subprocess_start((char **)command, &plan, &lines->reader, error);
    close(ends[1]);
    lines->socket = ends[0];
    if (!started)
        close(ends[0]);
    return started;
}

/* For each call, innermost first, a line with the function and one with FILE:LINE:COLUMN. */
static GStrv ask(const hd_dsym_lines *lines, uint64_t address, GError **error)
{
    g_autofree char *question = g_strdup_printf("0x%" PRIx64 "\n", address);
    g_autoptr(GString) answer = g_string_new(NULL);
    ssize_t size = send(lines->socket, question, strlen(question), MSG_NOSIGNAL);
    while (size > 0 && answer->len < ANSWER_BYTES_MAX &&
           poll(&(struct pollfd){lines->socket, POLLIN, 0}, 1, PATIENCE_MS) > 0) {
        char piece[4096];
        size = read(lines->socket, piece, sizeof piece);
        g_string_append_len(answer, piece, MAX(size, 0));
        if (answer->len >= 2 && memcmp(answer->str + answer->len - 2, "\n\n", 2) == 0)
            return g_strsplit(g_strchomp(answer->str), "\n", -1);
    }
    hd_fail(error, SYMBOLIZER " gave no answer.\nMake the dSYM again with dsymutil");
    return NULL;
}

static void read_place(hd_dsym_lines *lines, char *text, hd_location *location)
{
    char *column = strrchr(text, ':');
    char *line = column ? g_strrstr_len(text, column - text, ":") : NULL;
    if (!line || g_str_has_prefix(text, "??"))
        return;
    *line = '\0';
    g_autofree char *path = g_path_is_absolute(text) ? g_canonicalize_filename(text, "/") : NULL;
    location->file = g_string_chunk_insert_const(lines->texts, path ? path : text);
    location->line = (uint32_t)g_ascii_strtoull(line + 1, NULL, 10);
}

void hd_dsym_lines_locate(hd_dsym_lines *lines, uint64_t address, GArray *locations)
{
    if (lines->has_failed)
        return;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) answer =
        lines->reader.pid || start(lines, &error) ? ask(lines, address, &error) : NULL;
    if (error) {
        g_autofree char *path = hd_printable(lines->dsym->path);
        hd_say("cannot read the lines in %s: %s.", path, error->message);
        lines->has_failed = true;
        return;
    }
    size_t count = answer ? g_strv_length(answer) / 2 : 0;
    for (size_t call = count; call-- > 0;) {
        if (call + 1 < count) {
            g_autofree char *name = hd_source_name(answer[2 * call], false);
            hd_location inlined = {.function = g_string_chunk_insert_const(lines->texts, name),
                                   .named = true,
                                   .inlined = true};
            g_array_append_val(locations, inlined);
        }
        read_place(lines, answer[2 * call + 1],
                   &g_array_index(locations, hd_location, locations->len - 1));
    }
}
