"""Random mixes of reading, stopping, killing and failing reads, on running jobs of a real Slurm with two
nodes. Each recording ends up with all the time that its ranks noted for themselves.
TEST_MIX_SEED chooses other mixes."""

import json
import os
import random
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from recording.journal import assert_has_all_time, await_age, journal_of, journal_program, marked, send
from support.harness import HEDDLE, execute, heddle, need, report
from support.other_host import in_shell, without_locks
from support.slurm import slurm_of_separate_hosts  # noqa: F401
from support.waiting import wait_until

pytestmark = pytest.mark.timed

MIXES, AT_ONCE = 200, 6
READS = [["report", "job.heddle", "--json"], ["export", "job.heddle", "--format", "folded"], ["merge", "job.heddle"]]


class Mix:
    def __init__(self, number, allocation):
        self.chance = random.Random(f"{os.environ.get('TEST_MIX_SEED', 1)}/{number}")
        self.folder = Path(f"mix{number}").resolve()
        self.folder.mkdir()
        self.recording = self.folder / "job.heddle"
        self.srun = ["srun", f"--jobid={allocation}", "--overlap", "--mpi=none", "--quiet"]
        self.is_inside = self.chance.random() < 0.6
        self.story = [number, "srun heddle" if self.is_inside else "heddle srun"]

    def choose(self, choices):
        name = self.chance.choice(sorted(choices))
        self.story.append(name)
        return choices[name]

    def processes(self, *programs):
        return marked(self.folder, *programs)

    def start(self):
        options = self.choose({"default": [], "seldom": ["--checkpoint", "10m"], "often": ["--checkpoint", "50ms"]})
        run, launcher = [HEDDLE, "run", "-q", "-o", "job.heddle", *options], [*self.srun, "-N2", "-n2"]
        command = [*launcher, *run] if self.is_inside else [*run, *launcher]
        return subprocess.Popen([*command, journal_program()], cwd=self.folder, stdin=subprocess.DEVNULL,
                                stderr=subprocess.DEVNULL, env={**os.environ, "TEST_MARK": str(self.folder)})

    def failing_reads(self):
        call, error = self.chance.choice(["openat", "read", "getdents64"]), self.chance.choice(["EIO", "ESTALE"])
        when = f"{self.chance.randint(1, 8)}{self.chance.choice(['', '+'])}"
        paths = [word for path in self.folder.glob("job.heddle.parts/*/**/*") for word in ("-P", path)]
        return [need("strace", "strace"), "-qq", "-f", "-o", "/dev/null", "-P", f"{self.recording}.parts", *paths,
                "-e", f"trace={call}", "-e", f"inject={call}:error={error}:when={when}"]

    def read(self, is_running=True):
        prefix = self.choose({
            "login node": lambda: [],
            "no locks": without_locks,
            "skewed clock": lambda: [need("faketime", "faketime"), "-f", self.chance.choice(["+1y", "-1y"])],
            "other live folder": lambda: ["env", "HEDDLE_LIVE_DIR=/no/such/folder"],
            "little memory": lambda: in_shell("ulimit -v 400000"),
            "on a node": lambda: [*self.srun, "-N1", "-n1", "-w", self.chance.choice(["node1", "node2"])],
            "failing reads": self.failing_reads})()
        may_fail = self.story[-1] == "failing reads"
        command = self.chance.choice(READS)
        self.story.append(command[0])
        result = execute(*prefix, HEDDLE, *command, cwd=self.folder, status=None, stdin=subprocess.DEVNULL)
        allowed = {1} if command[0] == "merge" and is_running else {0, 1} if may_fail or command[0] == "merge" else {0}
        assert result.returncode in allowed, (self.story, result.stderr)
        if is_running and command[0] == "report" and result.returncode == 0:
            data = json.loads(result.stdout)
            assert "running still" in data["notices"][0] and data["findings"] == [], (self.story, data)
            assert "killed" not in str(data["notices"]), (self.story, data)

    def read_while_stopped(self):
        stopped = self.processes(*self.choose({"ranks": ["journal"], "heddles": ["heddle"], "all": []}))
        send(stopped, signal.SIGSTOP)
        try:
            self.read()
        finally:
            send(stopped, signal.SIGCONT)
        # A stop's time is charged at the monitor's next look, so the ranks first run on a little.
        self.let_run(0)
        self.let_run(0.2)

    def let_run(self, seconds):
        await_age(max(journal_of(rank, self.folder)[0] for rank in range(2)) + seconds, 2, self.folder)

    def kill(self):
        victims = self.choose({"one rank": lambda: [self.chance.choice(self.processes("journal"))],
                               "both ranks": lambda: self.processes("journal"),
                               "one heddle": lambda: [self.chance.choice(self.processes("heddle"))],
                               "every heddle": lambda: self.processes("heddle"),
                               "everything": lambda: self.processes("heddle") + self.processes()})
        send(victims(), self.choose({"SIGKILL": signal.SIGKILL, "SIGKILL too": signal.SIGKILL, "SIGTERM": signal.SIGTERM}))

    def play(self):
        with self.start() as run:
            try:
                self.let_run(0.2)
                for _ in range(self.chance.randint(1, 3)):
                    time.sleep(self.chance.uniform(0, 0.6))
                    self.choose({"read": self.read, "read again": self.read, "stop": self.read_while_stopped})()
                is_killed = self.chance.random() < 0.7
                if is_killed:
                    self.kill()
                    self.read(is_running=False)
            finally:
                (self.folder / "go").touch()
            wait_until(lambda: run.poll() is not None and not self.processes(), lambda: self.story)
        if is_killed:
            self.read(is_running=False)
            if self.choose({"force at once": True, "force last": False}):
                heddle("merge", "--force", self.recording)
            # A command on each host of the job brings in what the kill has left there.
            execute(*self.srun, "-N2", "-n2", HEDDLE, "report", self.recording, stdin=subprocess.DEVNULL)
            heddle("merge", "--force", self.recording)
        else:
            assert run.returncode == 0 and not Path(f"{self.recording}.parts").exists(), self.story
            assert report(self.recording)["notices"] == [], self.story
        assert not Path(f"{self.recording}.parts").exists(), self.story
        assert_has_all_time(self.recording, 2, self.folder, self.story)


def test_no_mix_loses_time(slurm_of_separate_hosts):  # noqa: F811
    journal_program()
    granted = execute("salloc", "--no-shell", "-N2", "-n2", "--time=20").stderr
    allocation = re.search(r"allocation (\d+)", granted)[1]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        played = [pool.submit(Mix(number, allocation).play) for number in range(MIXES)]
    failures = [repr(mix.exception()) for mix in played if mix.exception()]
    assert not failures, "\n".join(failures)
