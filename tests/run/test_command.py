"""The command line of `heddle run`, and what it does with bad input."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.harness import (BUILD, HEDDLE, build, execute, folded, heddle, record, report,
                             seconds_under, unavailable)

ENDS = "run/programs/ends.c"


def refusal(*arguments, status=125, **options):
    """The one message of a run that must not start, nor leave anything behind."""
    before = set(os.listdir())
    result = heddle("run", *arguments, status=status, **options)
    assert result.stdout == "" and len(re.findall("^heddle:", result.stderr, re.MULTILINE)) == 1
    assert len(result.stderr.splitlines()) >= 2, "a cause and a cure"
    assert set(os.listdir()) == before
    return result.stderr


def test_streams_and_status_are_the_programs():
    result = heddle("run", "-q", "perl", "-e", "print uc <STDIN>; print STDERR 'e'; exit 3", status=3, input="in")
    assert (result.stdout, result.stderr) == ("IN", "e")


@pytest.mark.parametrize("look", [["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"]])
def test_the_program_inherits_signal_settings_and_descriptors(look):
    ignoring = ["env", "--ignore-signal=CHLD,HUP", "--block-signal=USR1"]

    def seen(*prefix):
        # The upper half has libc's own signal 33, which it takes when a process gets a second thread.
        return re.sub(r"\t[0-9a-f]{8}", "", execute(*ignoring, *prefix, *look).stdout)
    assert seen(HEDDLE, "run", "-q") == seen()


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_once(send):
    with subprocess.Popen([HEDDLE, "run", "-q", build(ENDS), "counts_signals"], stdout=subprocess.PIPE,
                          start_new_session=True) as run:
        run.stdout.readline()
        send(run.pid, signal.SIGTERM)
        assert run.wait(30) == 1


def test_a_closed_stderr_does_not_change_the_status():
    read_end, write_end = os.pipe()
    os.close(read_end)
    assert subprocess.run([HEDDLE, "run", build(ENDS), "exits", "4"], stderr=write_end, timeout=60).returncode == 4


def test_each_run_gets_a_new_name():
    for _ in range(2):
        heddle("run", "-q", "env", "A=1", "true")
    assert sorted(os.listdir()) == ["true-2.heddle", "true.heddle"]


def test_options_are_variables_too():
    said = heddle("run", "true", env={"HEDDLE_OUTPUT": "chosen", "HEDDLE_QUIET": "Yes"}).stderr
    assert said == "" and report("chosen")["command"] == ["true"]


def test_a_moved_installation_and_paths_with_spaces_and_accents():
    execute("cmake", "--install", BUILD, "--prefix", "first")
    moved = Path("first").rename("mon dossier é").resolve()
    program = shutil.copy(build(ENDS), moved / "mön prog")
    execute(moved / "bin" / "heddle", "run", "-o", moved / "résultat ?1.heddle", program, "exits", 0)
    assert seconds_under(folded(moved / "résultat ?1.heddle"), "main", "before_the_end") > 0.12


def test_missing_and_unexecutable_programs():
    assert "not found" in refusal("no-such-program", status=127)
    Path("plain").write_text("#!/no/such/shell\n")
    assert "chmod +x" in refusal("./plain", status=126)
    assert "write ./plain" in refusal("plain", status=127)
    Path("plain").chmod(0o755)
    assert "interpreter" in refusal("./plain", status=127)


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program(flag):
    assert "statically linked" in refusal(build(ENDS, flag), "exits", 0)


def test_a_setuid_program():
    if os.geteuid() != 0:
        unavailable("root, to make a program of another user")
    shutil.copy(build(ENDS), "theirs")
    os.chown("theirs", 65534, 65534)
    os.chmod("theirs", 0o4755)
    assert "setuid" in refusal("./theirs", "exits", 0)


def test_an_existing_output_is_kept_unless_forced():
    Path("job.heddle").write_text("precious")
    assert "--force" in refusal("-o", "job.heddle", "true")
    refusal("-o", "job.heddle", "--force", "no-such-program", status=127)
    Path("broken").write_text("#!/no/such/shell\n")
    Path("broken").chmod(0o755)
    refusal("-o", "job.heddle", "--force", "./broken", status=127)
    assert "uses that file" in refusal("-o", "job.heddle", "--force", "cat", "./job.heddle")
    assert Path("job.heddle").read_text() == "precious"
    assert report(record("true", options=["--force"]))["exit"] == 0


@pytest.mark.parametrize("output, cause", [("no/folder/job", "No such file"), ("/proc/job", "cannot write"),
                                           (".", "a folder"), ("/dev/null", "no plain file")])
def test_an_unwritable_output(output, cause):
    assert cause in refusal("--force", "-o", output, "touch", "ran")


@pytest.mark.parametrize("arguments, cause", [
    (["--rate", "fast", "true"], "--rate 'fast'"), (["--rate", "-1", "true"], "0 to 10000"),
    (["--rate", "1e9", "true"], "0 to 10000"), (["--checkpoint", "1:30", "true"], "ambiguous"),
    (["--checkp", "1", "true"], "no option --checkp"), (["--force=yes", "true"], "takes no value"),
    (["-x", "true"], "no option -x"), (["--nonsense", "true"], "no option --nonsense"), (["-o"], "needs a value"), ([], "give a command")])
def test_a_wrong_call(arguments, cause):
    assert cause in refusal(*arguments)


def test_a_bad_variable_is_named():
    assert "HEDDLE_RATE 'x'" in refusal("true", env={"HEDDLE_RATE": "x"})


def on_small_disk(size, script):
    """Runs a script with a tmpfs of its own at ./disk."""
    isolated = ["unshare", "--map-root-user", "--mount"]
    if execute(*isolated, "true", status=None).returncode != 0:
        unavailable("a mount namespace")
    os.mkdir("disk")
    return execute(*isolated, "sh", "-c", f"mount -t tmpfs -o size={size} none disk; {script}", status=None,
                   env={"HEDDLE": str(HEDDLE), "ENDS": str(build(ENDS)), "HEDDLE_LIVE_DIR": os.getcwd()})


def test_a_disk_that_is_full_at_the_start():
    result = on_small_disk("4k", '"$HEDDLE" run -o disk/job touch ran; echo $?; ls disk')
    assert result.stdout == "125\n" and "No space left" in result.stderr and not Path("ran").exists()


def test_a_disk_that_fills_during_the_run_loses_nothing():
    result = on_small_disk("1m", '''
        "$HEDDLE" run -q -o disk/job sh -c 'cat /dev/zero >disk/filler 2>/dev/null; exec "$ENDS" exits 5'
        echo $?; rm disk/filler; "$HEDDLE" merge disk/job; cp disk/job .''')
    assert result.stdout == "5\n"
    assert result.stderr.count("No space left") == 1 and "heddle merge disk/job" in result.stderr
    assert seconds_under(folded("job"), "before_the_end") > 0.12


@pytest.mark.parametrize("size, message", [("4k", "cannot keep live data"), ("16k", "shared memory ran out")])
def test_full_shared_memory(size, message):
    deep = build("runtime/programs/split.c")
    result = on_small_disk(size, f'HEDDLE_LIVE_DIR=$PWD/disk "$HEDDLE" run -q -o job "{deep}" deep 5000')
    assert result.returncode == 0 and result.stderr.count("heddle:") == 1 and message in result.stderr
    assert sum(folded("job", "--metric", "cpu").values()) > 0.09


@pytest.mark.parametrize("limit", ["-f 1000", "-v 400000"])
def test_tight_limits(limit):
    script = f'ulimit {limit}; exec "{build(ENDS)}" exits 0'
    assert seconds_under(folded(record("sh", "-c", script)), "before_the_end") > 0.12


def test_a_limit_on_file_size_that_the_recording_cannot_meet():
    said = execute("sh", "-c", f'ulimit -f 8; exec "{HEDDLE}" run true', status=125).stderr
    assert "cannot write the recording" in said and os.listdir() == []


def test_an_output_reached_through_a_link():
    os.makedirs("a/b")
    os.symlink("a/b", "link")
    record("true", output="link/../job.heddle")
    assert report("a/job.heddle")["exit"] == 0


def test_a_job_that_cleans_its_folder():
    said = heddle("run", "-q", "-o", "job.heddle", "sh", "-c", f'rm -r ./*; "{build(ENDS)}" exits 6', status=6).stderr
    assert "was removed during the run" in said and report("job.heddle")["exit"] == 6
    assert seconds_under(folded("job.heddle"), "before_the_end") > 0.12


def test_every_command_has_help_with_an_example():
    commands = re.findall(r"^  (\w+) +[A-Z]", heddle("--help").stdout, re.MULTILINE)
    assert {"run", "report", "export", "merge", "info"} <= set(commands)
    for command in commands:
        assert re.search(rf"Example:\n +.*heddle {command}", heddle(command, "--help").stdout)
    heddle("nonsense", status=2)


def test_info_tries_the_program():
    info = json.loads(heddle("info", "--json", build(ENDS, "-static")).stdout)
    assert not info["program"]["can_sample"] and "statically" in info["program"]["obstacle"]
    assert "cannot be used" in heddle("info", env={"HEDDLE_LIVE_DIR": "/no/such/folder"}).stdout
