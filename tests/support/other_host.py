"""Another host on this machine: it shares the working folder, and nothing else that heddle looks at."""

import shlex

from support.harness import execute, need, unavailable

# Its arguments are the host's name and a command. The boot id's file is made where only this host sees it.
BECOME = """hostname "$0"; mount -t tmpfs none /dev/shm
cat /proc/sys/kernel/random/uuid >/dev/shm/boot_id; mount --bind /dev/shm/boot_id /proc/sys/kernel/random/boot_id
unset HEDDLE_LIVE_DIR; "$@" """


def on_host(name):
    """Words that run a command on a new host of that name, which vanishes with the command."""
    words = [need("unshare", "util-linux"), "--uts", "--pid", "--fork", "--kill-child", "--mount-proc",
             "sh", "-ec", BECOME, name]
    if execute(*words, "true", status=None).returncode != 0:
        unavailable("the right to make namespaces")
    return words


def without_locks():
    """Words that make every flock of a command succeed, as where locks do not reach other hosts."""
    return [need("strace", "strace"), "-qq", "-f", "-o", "/dev/null", "-E", "ASAN_OPTIONS=detect_leaks=0",
            "-e", "trace=flock", "-e", "inject=flock:retval=0"]


def in_shell(setting):
    """Words that run a command after a line of shell, such as a ulimit."""
    return ["sh", "-c", f'{setting}; exec "$@"', "sh"]


def as_rank(rank, ranks):
    """The variables that srun would give."""
    return ["env", f"SLURM_PROCID={rank}", f"SLURM_STEP_NUM_TASKS={ranks}", "SLURM_JOB_ID=7", "SLURM_STEP_ID=0"]


def line(*words):
    return shlex.join(map(str, words))
