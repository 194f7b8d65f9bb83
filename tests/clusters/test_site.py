"""`heddle site`, with this file in Slurm's place. heavy_site.py has a real Slurm."""

import os
import shutil
from pathlib import Path

import pytest

from clusters.jobs import check_named, worker
from support.harness import BUILD, HEDDLE, execute, heddle


@pytest.fixture(autouse=True)
def site_folder():
    Path("site").mkdir()


def task(*command, folder="site", env=None, **options):
    env = {"SLURM_JOB_ID": "7", **(env or {})}
    lines = heddle("site", folder, env=env).stdout.splitlines()
    exported = [line.removeprefix("export ") for line in lines]
    return execute("sh", "-c", 'exec env SLURM_TASK_PID=$$ "$@"', "sh", *exported, *command, env=env, **options)


def script(text):
    path = Path("script").resolve()
    path.write_text(f"#!/bin/sh -e\n{text}\n")
    path.chmod(0o755)
    return path


def test_a_script_is_recorded_with_its_words_input_and_status():
    path = script(f'{worker()}; read line; echo "$0|$1|$2|$line|$LD_AUDIT"; exit 3')
    result = task(path, "--help", "two words", input="typed\n", status=3)
    assert result.stdout == f"done\n{path}|--help|two words|typed|\n" and "first_build" in result.stderr
    check_named("site/7.heddle")


def test_a_job_that_is_run_again_takes_the_next_name():
    task(worker())
    task(worker())
    assert sorted(os.listdir("site")) == ["7-2.heddle", "7.heddle"]


@pytest.mark.parametrize("options", [{"folder": "absent"}, {"folder": "/proc"}, {"env": {"HEDDLE_SITE": "off"}},
                                     {"env": {"HEDDLE_HANG_AFTER": "1s"}}], ids=["absent", "unwritable", "off", "own options"])
def test_a_job_that_is_not_recorded_runs_as_it_does_bare(options):
    result = task(script(f'{worker()}; echo "$LD_PRELOAD$LD_AUDIT"; grep ^Sig[BI] /proc/self/status; exit 3'), status=3, **options)
    assert (result.stdout, result.stderr, os.listdir("site")) == (execute("./script", status=3).stdout, "", [])


@pytest.mark.parametrize("start", [lambda app: task(app, str(worker())), lambda app: heddle("site", "site", app, worker())],
                         ids=["prolog", "command"])
def test_a_static_program_and_its_children_run_as_they_do_bare(start):
    result = start(worker("first_build", "-static"))
    assert (result.stdout, result.stderr, os.listdir("site")) == ("done\ndone\n", "", [])


def test_a_script_with_nothing_to_measure_leaves_nothing():
    result = task(script(worker("first_build", "-static")))
    assert (result.stdout, result.stderr, os.listdir("site")) == ("done\n", "", [])


def test_a_users_own_heddle_still_gets_its_recording():
    assert task(script(f"{HEDDLE} run -q -o own.heddle {worker()}")).stderr == ""
    check_named("own.heddle")


def test_only_the_owner_may_read_it_during_the_job_and_after():
    path = script(f"stat -c %a site/7.heddle; {shutil.which('sleep')} 0.01")
    assert task(path, umask=0o022).stdout == "600\n"
    assert Path("site/7.heddle").stat().st_mode & 0o777 == 0o600


def test_a_program_that_stays_in_place_is_not_copied():
    assert task(script(f"{worker()}; find site -name modules")).stdout == "done\n"
    check_named("site/7.heddle")


def test_a_script_may_set_the_options_of_address_sanitizer():
    program = worker("first_build", "-fsanitize=address")
    assert task(script(f"ASAN_OPTIONS=detect_leaks=0 {program}")).stdout == "done\n"


def test_a_users_own_heddle_is_not_taken_for_the_sites():
    assert task(script(f"{HEDDLE} run -q -o own.heddle sh -c 'echo \"[$HEDDLE_SITE]\"'")).stdout == "[]\n"


@pytest.mark.parametrize("others, line", [("", "unset LD_PRELOAD"), (":libm.so.6", "export LD_PRELOAD=libm.so.6")])
def test_a_job_that_opts_out_inherits_nothing_from_the_one_that_submitted_it(others, line):
    env = {"HEDDLE_SITE": "off", "HEDDLE_RUN_ID": "1", "LD_PRELOAD": f"{BUILD}/lib/heddle/libheddle-preload.so{others}"}
    assert heddle("site", "site", env=env).stdout.splitlines() == ["unset HEDDLE_RUN_ID", line]


def test_a_batch_job_is_no_rank_of_the_step_that_submitted_it():
    path = script(worker()).rename("slurm_script").resolve()
    result = task(path, env={"SLURM_PROCID": "0", "SLURM_STEP_ID": "3", "SLURM_STEP_NUM_TASKS": "4"})
    assert (result.stdout, result.stderr, os.listdir("site")) == ("done\n", "", [])


def test_bad_input():
    assert "give the folder" in heddle("site", status=2).stderr
    assert "cannot run ./absent" in heddle("site", "site", "./absent", status=127).stderr
