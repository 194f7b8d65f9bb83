"""Programs that are no longer at their path when the job is merged."""

import os
import shutil

import pytest

from clusters.jobs import check_named, worker
from support.harness import MPICH, execute, heddle, record, report


@pytest.mark.parametrize("change", ["rm app", "rm app; cp {} app", "mv app old; cp {} app"])
def test_a_program_that_is_replaced_while_it_runs(change):
    shutil.copy(worker(), "app")
    check_named(record("./app", change.format(worker("second_build"))))


def test_a_script_that_rebuilds_between_runs():
    check_named(record("sh", "-c", f"cp {worker()} app; ./app; cp {worker('second_build')} app; ./app; rm app"),
                "first_build", "second_build")


def test_a_launcher_that_runs_a_copy_from_its_spool_folder():
    spooling = 'mkdir spool.$$; cp "$0" spool.$$; spool.$$/app; rm -r spool.$$'
    check_named(record(*MPICH.launcher(2), "sh", "-c", spooling, worker()))
    assert os.listdir() == ["job.heddle"]


def test_a_copy_that_does_not_fit_costs_only_the_names():
    shutil.copy(worker(), "app")
    execute("truncate", "--size=64M", "app")
    result = heddle("run", "-o", "job.heddle", "bash", "-c", "ulimit -f 32768; ./app; rm app")
    assert result.stdout == "done\n"
    assert any("cannot name the code" in notice for notice in report("job.heddle")["notices"])
