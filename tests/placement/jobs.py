"""The programs of the tests of placement, and their findings."""

import os

from support.harness import build, execute, need, unavailable, whole_report

SOURCE = "placement/programs/crowd.c"
PROCESSORS = sorted(os.sched_getaffinity(0))
FIRST = str(PROCESSORS[0])


def crowd(mpi=None):
    return mpi.build(SOURCE, "-fopenmp", "-DWITH_MPI") if mpi else build(SOURCE, "-fopenmp")


def two_processors():
    if len(PROCESSORS) < 2:
        unavailable("two processors")
    return f"{PROCESSORS[0]},{PROCESSORS[1]}"


def of_kind(kind, recording="job.heddle"):
    return [finding for finding in whole_report(recording)["findings"] if finding["kind"] == kind]


def host_of(recording="job.heddle"):
    [host] = whole_report(recording, "--view", "placement")["placement"]["hosts"]
    return host


def with_mounts(script):
    """Words that run a command where only it sees the script's mounts."""
    words = [need("unshare", "util-linux"), "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh"]
    if execute(*words[:2], "true", status=None).returncode != 0:
        unavailable("the right to make namespaces")
    return words
