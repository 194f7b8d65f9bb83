"""Odd descriptors, names and callers. Each program checks for itself that its calls behave as they do bare."""

import fnmatch
import os
import re
from pathlib import Path

import pytest

from files.tracing import files_of
from support.harness import BUILD, HEDDLE, ROOT, build, execute, heddle, record

FILES = "files/programs/files.c"


def written(files):
    return {name: row["bytes_written"] for name, row in files.items() if row["bytes_written"]}


def test_descriptors_that_are_copied_reused_and_inherited():
    execute("sh", "-c", 'exec "$@" >output', "sh", HEDDLE, "run", "-q", "-o", "job.heddle", build(FILES), "descriptors")
    assert written(files_of()) == {"first": 7, "second": 100, "[pipes]": 7, "[sockets]": 9, "[other descriptors]": 5,
                                   "deleted": 100, "old name": 200, "folder/inner": 301, "output": 110}


def test_standard_output_is_a_file_even_as_a_pipe():
    record(build(FILES), "stdio")
    assert written(files_of())["[standard output]"] == len("to standard output\n")


def test_children_do_not_confuse_their_parents_descriptors():
    record(build(FILES), "children")
    assert written(files_of()) == {"parent": 7}


@pytest.mark.parametrize("kernel", [[], ["setarch", "--uname-2.6"]], ids=["this kernel", "an old kernel"])
def test_short_and_failed_calls_are_as_bare(kernel):
    execute(build(FILES), "failures")
    execute(*kernel, HEDDLE, "run", "-q", "-o", "job.heddle", build(FILES), "failures")
    files = files_of()
    assert [files["short"][key] for key in ("writes", "failed", "bytes_written")] == [2, 1, 100]
    assert [files["missing"][key] for key in ("opens", "failed")] == [2, 2]


def test_a_thread_is_cancelled_in_a_read():
    record(build(FILES), "cancels")
    assert written(files_of()) == {"after": 5}


def test_signal_handlers_write_and_jump_out_of_calls():
    printed = heddle("run", "-q", "-o", "job.heddle", build(FILES), "handlers").stdout
    files = files_of()
    assert [files["/dev/null"]["writes"], files["handler"]["writes"]] == list(map(int, printed.split()))


def test_names_stay_text_and_no_content_is_kept():
    names = ["two\nlines", "\x1b[2Jclear", os.fsdecode(b"bad\xff\xfe"), "%s%n", "'; DROP TABLE io_files;--"]
    record(build(FILES), "names", *names, options=["--no-source"])
    assert {name.replace("\ufffd", "") for name in written(files_of())} == {*names[:2], "bad", *names[3:]}
    for view in "io", "summary":
        text = heddle("report", "job.heddle", "--view", view).stdout
        assert "\x1b" not in text and not re.search("^lines", text, re.M)
    assert b"secret-content" not in Path("job.heddle").read_bytes()


def test_very_many_files_are_summed_by_family_and_by_folder():
    record(build(FILES), "many", 30000)
    files = files_of()
    assert len(files) < 5200
    assert sum(row["opens"] for row in files.values()) == 30001
    assert files["family/out.N"]["opens"] > 9000 and files["folder/*"]["opens"] > 8000 and files["tree/*"]["opens"] > 5000
    assert sum(row["opens"] for row in files_of("job.heddle", "--ranks", "0").values()) == 30001


def test_another_tools_wrappers_see_what_they_see_bare():
    tool = build("files/programs/other_tool.c", "-shared", "-fPIC", name="libother_tool.so")
    said = heddle("run", "-q", "-o", "job.heddle", build(FILES), "posix", env={"LD_PRELOAD": str(tool)}).stderr
    assert "the other tool saw 100 writes" in said
    assert files_of()["data.bin"]["writes"] == 400


def test_the_library_exports_only_its_lists_and_libcs_own_versions():
    def exported(library):
        return execute("nm", "-D", "--defined-only", "--just-symbols", library).stdout.split()

    [library] = BUILD.glob("lib*/**/libheddle-preload.so")
    libc = re.search(r"/\S*/libc\.so\.6", execute("ldd", library).stdout)[0]
    offered = {name.replace("@@", "@") for name in exported(libc)}
    lists = "\n".join(path.read_text() for path in (ROOT / "src/inject").rglob("exports.txt"))
    listed = re.compile("|".join(map(fnmatch.translate, ["HEDDLE", "GLIBC_*", *re.findall(r"^[^#\n].*", lists, re.M)])))
    assert [name for name in exported(library) if not (name in offered if "@" in name else listed.match(name))] == []
