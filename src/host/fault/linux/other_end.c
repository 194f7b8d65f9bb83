#include "host/fault/other_end.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The columns of /proc/net/tcp. */
enum {
    TCP_LOCAL = 1,
    TCP_REMOTE = 2,
    TCP_INODE = 9,
};
#define HEX_DIGITS_OF_WORD 8

typedef struct {
    dev_t device;
    ino_t inode;
    hd_obstacle obstacle; /* of the thread that waits */
} wanted_end;

static char *read_proc(int32_t pid, const char *folder, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s/%s", pid, folder, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static ino_t unix_peer(ino_t inode)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req request;
    } question = {{.nlmsg_len = sizeof question,
                   .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                   .nlmsg_flags = NLM_F_REQUEST},
                  {.sdiag_family = AF_UNIX,
                   .udiag_states = UINT32_MAX,
                   .udiag_ino = (uint32_t)inode,
                   .udiag_show = UDIAG_SHOW_PEER,
                   .udiag_cookie = {UINT32_MAX, UINT32_MAX}}};
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg socket;
        struct nlattr first;
        uint32_t peer;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return 0;
    bool has_peer = send(kernel, &question, sizeof question, 0) > 0 &&
                    recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                    answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                    answer.first.nla_type == UNIX_DIAG_PEER;
    close(kernel);
    return has_peer ? answer.peer : 0;
}

/* The kernel writes an address as words in the host's byte order, then the port. */
static void spell_address(const char *hex, hd_other_end *end)
{
    uint32_t words[4] = {0};
    size_t count = MIN(strcspn(hex, ":") / HEX_DIGITS_OF_WORD, G_N_ELEMENTS(words));
    for (size_t i = 0; i < count; i++) {
        g_autofree char *word = g_strndup(hex + i * HEX_DIGITS_OF_WORD, HEX_DIGITS_OF_WORD);
        words[i] = (uint32_t)g_ascii_strtoull(word, NULL, 16);
    }
    char host[INET6_ADDRSTRLEN];
    unsigned port = (unsigned)g_ascii_strtoull(hex + count * HEX_DIGITS_OF_WORD + 1, NULL, 16);
    if (port && inet_ntop(count == 1 ? AF_INET : AF_INET6, words, host, sizeof host))
        g_snprintf(end->address, sizeof end->address, "%s port %u", host, port);
}

static ino_t tcp_peer(int32_t pid, const char *table, ino_t inode, hd_other_end *end)
{
    g_autofree char *text = read_proc(pid, "net", table);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GHashTable) inodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *reverse = NULL;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_regex_split_simple(" +", g_strstrip(*line), 0, 0);
        if (g_strv_length(fields) <= TCP_INODE)
            continue;
        ino_t own = g_ascii_strtoull(fields[TCP_INODE], NULL, 10);
        g_hash_table_insert(inodes, g_strconcat(fields[TCP_LOCAL], fields[TCP_REMOTE], NULL),
                            GSIZE_TO_POINTER(own));
        if (own == inode && !reverse) {
            reverse = g_strconcat(fields[TCP_REMOTE], fields[TCP_LOCAL], NULL);
            spell_address(fields[TCP_REMOTE], end);
        }
    }
    return reverse ? GPOINTER_TO_SIZE(g_hash_table_lookup(inodes, reverse)) : 0;
}

static bool is_other_end(int32_t pid, const char *descriptor, hd_obstacle obstacle)
{
    g_autofree char *facts = read_proc(pid, "fdinfo", descriptor);
    const char *flags = strstr(facts, "flags:");
    if (obstacle == HD_OBSTACLE_FILE_LOCK || !flags)
        return strstr(facts, "\nlock:");
    uint64_t access = g_ascii_strtoull(flags + strlen("flags:"), NULL, 8) & O_ACCMODE;
    return access != (obstacle == HD_OBSTACLE_READ ? O_RDONLY : O_WRONLY);
}

static bool holds(const hd_process_snapshot *snapshot, wanted_end wanted)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", snapshot->pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *link = g_build_filename(path, name, NULL);
        struct stat file;
        if (stat(link, &file) == 0 && file.st_dev == wanted.device && file.st_ino == wanted.inode &&
            is_other_end(snapshot->pid, name, wanted.obstacle))
            return true;
    }
    return false;
}

hd_other_end hd_other_end_of(const GPtrArray *snapshots, const hd_process_snapshot *snapshot,
                             const hd_thread_snapshot *thread)
{
    hd_other_end end = {0};
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", snapshot->pid, thread->descriptor);
    g_autofree char *name = g_file_read_link(link, NULL);
    struct stat file;
    /* The name shows that this is the same process, and not one of another namespace. */
    if (g_strcmp0(snapshot->host, g_get_host_name()) != 0 || g_strcmp0(name, thread->file) != 0 ||
        thread->obstacle > HD_OBSTACLE_FILE_LOCK || stat(link, &file) != 0)
        return end;
    wanted_end wanted = {file.st_dev, file.st_ino, thread->obstacle};
    if (S_ISSOCK(file.st_mode)) {
        wanted.inode = unix_peer(file.st_ino);
        wanted.inode =
            wanted.inode ? wanted.inode : tcp_peer(snapshot->pid, "tcp", file.st_ino, &end);
        wanted.inode =
            wanted.inode ? wanted.inode : tcp_peer(snapshot->pid, "tcp6", file.st_ino, &end);
    }
    end.is_known = wanted.inode && (thread->obstacle == HD_OBSTACLE_FILE_LOCK ||
                                    S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode));
    for (guint i = 0; end.is_known && i < snapshots->len; i++) {
        const hd_process_snapshot *other = snapshots->pdata[i];
        if ((!end.holder || end.holder == snapshot) && hd_snapshot_is_alive(other) &&
            strcmp(other->host, snapshot->host) == 0 && holds(other, wanted))
            end.holder = other;
    }
    return end;
}
