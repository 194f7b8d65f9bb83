"""What is recorded of threads and hosts, with the machine's own /sys, a made-up one, and none."""

import json
import os
import socket
from pathlib import Path

from placement.jobs import FIRST, crowd, host_of, of_kind, with_mounts
from support.harness import HEDDLE, execute, heddle, record

TEAM = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}


def run_bound_team(*before):
    execute(*before, HEDDLE, "run", "-q", "-o", "job.heddle", "taskset", "-c", FIRST, crowd(), "steps", 0.3, env=TEAM)
    return host_of()


def test_each_thread_has_its_processors_and_its_maker():
    host = run_bound_team()
    assert (host["host"], len(host["processors"])) == (socket.gethostname(), os.cpu_count())
    assert [(thread["thread"], thread["allowed"], thread["used"], (thread["made_by"] or "").partition(".")[0])
            for thread in host["threads"]] == [(0, FIRST, FIRST, ""), (1, FIRST, FIRST, "libgomp")]
    assert sum(thread["queued_seconds"] for thread in host["threads"]) > 0
    assert "libgomp" in heddle("report", "job.heddle", "--view", "placement").stdout


def test_a_larger_machine_is_drawn_by_nodes_and_cores():
    count = 4 * max(os.cpu_count(), 2)
    files = {"cpu/online": f"0-{count - 1}", "node/online": "0-1",
             "node/node0/cpulist": f"0-{count // 2 - 1}", "node/node1/cpulist": f"{count // 2}-{count - 1}",
             **{f"cpu/cpu{n}/topology/thread_siblings_list": f"{n & ~1}-{n | 1}" for n in range(count)}}
    for name, text in files.items():
        Path("system", name).parent.mkdir(parents=True, exist_ok=True)
        Path("system", name).write_text(text + "\n")
    host = run_bound_team(*with_mounts("mount --bind system /sys/devices/system"))
    assert [(each["core"], each["node"]) for each in host["processors"]] == [
        (n & ~1, 2 * n // count) for n in range(count)]
    drawn = heddle("report", "job.heddle", "--view", "placement").stdout
    assert f"{count} processors on {count // 2} cores in 2 NUMA nodes" in drawn and ".|." in drawn


def test_unreadable_files_cost_only_what_needs_them():
    blind = with_mounts("mount -t tmpfs none /sys; mount --bind /dev/null /proc/stat")
    host = run_bound_team(*blind)
    assert [thread["allowed"] for thread in host["threads"]] == [FIRST] * 2
    assert {(each["core"], each["node"], each["load"]) for each in host["processors"]} == {(None, None, None)}
    assert {finding["cause"] for finding in of_kind("placement")} <= {"oversubscribed"}
    unreadable = json.loads(execute(*blind, HEDDLE, "info", "--json").stdout)["placement"]["unreadable"]
    assert {"/proc/stat", "the cgroup's quota", "/sys/devices/system/cpu"} <= {gap["source"] for gap in unreadable}
    assert "cannot read /proc/stat, so other processes" in execute(*blind, HEDDLE, "info").stdout


def test_a_job_without_a_survey_says_so():
    recording = record("true", options=["--rate", "0"])
    assert "No placement was recorded" in heddle("report", recording, "--view", "placement").stdout
