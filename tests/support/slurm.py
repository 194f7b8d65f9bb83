"""A Slurm cluster of two nodes, with its own munge, in a network that leads nowhere."""

import contextlib
import ctypes
import os
import socket
import tempfile
from pathlib import Path

import pytest

from stacks.jobs import running
from support.harness import execute, need, unavailable
from support.other_host import on_host
from support.waiting import wait_until

CLONE_NEWNET = 0x40000000
ADDRESS = "192.0.2.1"
SETTINGS = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmUser=root
AuthInfo=socket={munge}
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation={here}/state
SlurmctldPidFile={here}/slurmctld.pid
SlurmdSpoolDir={here}/spool.%n
SlurmdPidFile={here}/%n.pid
NodeName=node1 NodeHostname={host} NodeAddr={address} Port=6821 CPUs=4
NodeName=node2 NodeHostname={host} NodeAddr={address} Port=6822 CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


@contextlib.contextmanager
def private_network():
    """Moves this process, and so all that it starts, to a network that leads nowhere."""
    libc = ctypes.CDLL(None)
    ip = need("ip", "iproute2")
    with open("/proc/self/ns/net") as outside:
        if libc.unshare(CLONE_NEWNET) != 0:
            unavailable("the right to make a network namespace")
        try:
            execute(ip, "link", "set", "lo", "up")
            if all(execute(ip, "link", "add", "inside", "type", kind, status=None).returncode
                   for kind in ("dummy", "veth", "bridge")):
                unavailable("a kernel with virtual network interfaces")
            execute(ip, "address", "add", f"{ADDRESS}/24", "dev", "inside")
            execute(ip, "link", "set", "inside", "up")
            yield
        finally:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0


@contextlib.contextmanager
def munge():
    """Its folder is short, for a socket's name."""
    with tempfile.TemporaryDirectory() as folder:
        key, place = Path(folder, "key"), Path(folder, "socket")
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        os.chmod(folder, 0o755)
        with running(need("munged", "munge"), "--foreground", f"--key-file={key}", f"--socket={place}",
                     f"--pid-file={folder}/pid", f"--seed-file={folder}/seed"):
            wait_until(place.exists)
            yield place


def jobs_left():
    return execute("squeue", "--noheader").stdout


@contextlib.contextmanager
def cluster(monkeypatch, words_before_daemon, more_settings=""):
    monkeypatch.setenv("SLURM_CONF", str(Path("slurm.conf").resolve()))
    monkeypatch.setenv("PATH", os.environ["PATH"] + ":/usr/sbin")
    controller, daemon = need("slurmctld", "slurmctld"), need("slurmd", "slurmd")
    with private_network(), munge() as munge_socket:
        Path("slurm.conf").write_text(SETTINGS.format(
            host=socket.gethostname().split(".")[0], address=ADDRESS, here=Path.cwd(), munge=munge_socket) + more_settings)
        with running(controller, "-D"), contextlib.ExitStack() as daemons:
            for node in ("node1", "node2"):
                process = daemons.enter_context(running(*words_before_daemon(node), daemon, "-D", "-N", node))
                if words_before_daemon(node):
                    daemons.callback(process.kill)  # unshare ignores SIGTERM while it waits
            wait_until(lambda: execute("sinfo", "-h", "-o", "%D %t", status=None).stdout == "2 idle\n")
            try:
                yield
            finally:
                execute("scancel", "--partition", "all")
                wait_until(lambda: not jobs_left())


@pytest.fixture
def slurm(monkeypatch):
    """Its nodes share their memory, so an MPI can pass messages between them."""
    with cluster(monkeypatch, lambda node: []):
        yield


@pytest.fixture
def slurm_of_separate_hosts(monkeypatch):
    """Each node has a name, processes, a /dev/shm and a boot id of its own. The test is on the login node."""
    monkeypatch.delenv("HEDDLE_LIVE_DIR")
    with cluster(monkeypatch, on_host):
        yield
