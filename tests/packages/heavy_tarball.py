"""The tarball that conda-forge's toolchain makes, unpacked by a user without root where there is only an MPI."""

import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from clusters.images import EXEC, apptainer, image_with, old_compiler  # noqa: F401
from clusters.jobs import check_named, worker
from packages.systems import ENDINGS, OPEN_MPI_RUN, check_endings, debian_11, debian_13
from packages.test_links import anchors, links
from platforms.other_builds import needed_by, preloaded_libraries
from stacks.jobs import HANG, HANG_OF_4, finish, job, settled
from support.conda_mpi import OPEN_MPI_5
from support.harness import BUILD, ROOT, TESTS, execute, need

TOOLCHAIN = BUILD / "tarball" / "conda-forge"
PARTS_OF_LIBC = re.compile(r"(lib(c|m|dl|pthread|rt|util)|ld-linux.*)\.so\.\d")


@pytest.fixture(scope="module")
def archive():
    need("micromamba", "conda-forge")
    said = execute("make", "-C", ROOT, "tarball", f"BUILD={BUILD}", "OPTIONS=-DHEDDLE_STRICT=ON", timeout=2400,
                   env={"MAKEFLAGS": ""}).stdout
    return Path(re.search(r"^(\S+\.tar\.gz) has .* MB, and needs glibc", said, re.M)[1])


def unpack(archive, folder):
    folder.mkdir()
    execute("tar", "-xf", archive, "--strip-components=1", "-C", folder)
    return folder.resolve()


@pytest.fixture(scope="module")
def top(archive, tmp_path_factory):
    return unpack(archive, tmp_path_factory.mktemp("tarball") / "a folder")


def binaries(top):
    return [path for path in top.rglob("*") if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]


def glibc_of(binary):
    needs = execute("objdump", "-p", binary).stdout.partition("Version References:")[2]
    return max((int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)), default=0)


def user_of(system, archive):
    home = Path("home").resolve()
    home.mkdir()
    unpack(archive, home / "heddle")
    return home, lambda script, **options: system.run(f"PATH=/home/heddle/bin:$PATH; {script}", home, **options)


def compile_for(system, module, library, output):
    """These systems have no compiler, and this machine's would ask for its own glibc."""
    [gcc] = TOOLCHAIN.glob("bin/*-conda-linux-gnu-gcc")
    [mpi] = system.root.glob(f"usr/lib/*/{library}")
    headers = execute("pkg-config", "--cflags-only-I", module).stdout.split()
    execute(gcc, "-O2", "-g", *headers, TESTS / ENDINGS, mpi, "-Wl,--allow-shlib-undefined", "-o", output)


@pytest.mark.parametrize("system, module, library, launcher", [
    (debian_11, "mpich", "libmpich.so.12", "mpirun.mpich -n 2"),
    (debian_13, "ompi-c", "libmpi.so.40", OPEN_MPI_RUN)], ids=["debian11", "debian13"])
def test_a_profile_a_crash_and_a_deadlock(archive, system, module, library, launcher):
    home, run = user_of(system(), archive)
    assert run("id -u; ! command -v gcc; ls /usr/lib/*/ | grep -c -e libglib -e libdw || :").stdout.split() == ["65534", "0"]
    compile_for(system(), module, library, home / "endings")
    check_endings(run, launcher, home)


@pytest.mark.parametrize("system", [debian_11, debian_13], ids=["debian11", "debian13"])
def test_the_systems_terminals_are_known(archive, system):
    _, run = user_of(system(), archive)
    run("heddle run -q -o job.heddle sleep 0.1")
    shown = run("TERM=xterm script -qec 'heddle report -i job.heddle' /dev/null", input="q").stdout
    assert "\x1b[?1049h" in shown


def test_it_is_small_and_has_one_folder(archive):
    assert archive.stat().st_size < 15e6
    with tarfile.open(archive) as packed:
        assert {name.split("/")[0] + ".tar.gz" for name in packed.getnames()} == {archive.name}


def test_it_needs_only_an_old_glibc(top):
    carried = {path.name for path in binaries(top)}
    for binary in binaries(top):
        assert glibc_of(binary) <= 28, binary
        assert all(PARTS_OF_LIBC.match(name) for name in needed_by(binary) - carried), binary


def test_what_runs_inside_programs_needs_glibc_2_17_alone(top):
    inside = {*preloaded_libraries(top), *top.glob("lib/heddle/tools/*"), top / "lib/libheddle.so"}
    for library in inside - {top / "lib/heddle/libheddle-lines.so"}:
        assert glibc_of(library) <= 17, library
        assert all(PARTS_OF_LIBC.match(name) for name in needed_by(library) - {"libheddle-preload.so"}), library


@pytest.mark.usefixtures("apptainer")
@pytest.mark.parametrize("compiler", [lambda: "gcc", old_compiler], ids=["this glibc", "glibc 2.17"])
def test_a_program_in_an_image_starts_and_is_measured_once_glibc_is_whole(archive, compiler):
    top = unpack(archive, Path("heddle"))
    image = image_with(worker(cc=str(compiler())))
    command = [top / "bin/heddle", "run", "-q", "--force", "-o", "job.heddle", *EXEC, "--bind", Path.cwd(), image, "/opt/app"]
    result = execute(*command)
    assert result.stdout == "done\n" and "ld.so" not in result.stderr and "libdl" in result.stderr
    for libc in image.rglob("libc.so.6"):
        for part in "libdl.so.2", "libpthread.so.0":
            shutil.copy(Path("/", libc.parent.relative_to(image), part), libc.parent)
    result = execute(*command)
    assert (result.stdout, result.stderr) == ("done\n", "")
    check_named("job.heddle")


def test_no_carried_library_reaches_the_program(top):
    seen = execute(top / "bin/heddle", "run", "-q", "--check", "all", "sh", "-c", "env; cat /proc/self/maps").stdout
    assert "libheddle-preload.so" in seen and "bundled" not in seen


def test_the_libraries_of_a_loaded_module_do_not_replace_them(top):
    Path("module").mkdir()
    for name in needed_by(top / "bin/heddle"):
        if not PARTS_OF_LIBC.match(name):
            Path("module", name).write_text("not a library")
    execute(top / "bin/heddle", "run", "-q", "true", env={"LD_LIBRARY_PATH": str(Path("module").resolve())})


def test_no_library_looks_into_the_folder_that_it_was_built_in(top):
    assert [path for path in binaries(top) if os.fsencode(TOOLCHAIN) in path.read_bytes()] == []


def test_each_carried_library_has_its_licence(top):
    folder = top / "share/doc/heddle/licences"
    packages = dict(re.findall(r"^(lib\S+): (\S+)", (folder / "README").read_text(), re.M))
    assert set(packages) == {path.name for path in binaries(top / "lib/heddle/bundled")}
    for package in set(packages.values()) - {"libsqlite"}:  # is in the public domain
        assert any((folder / package).iterdir()), package
    assert "GNU GENERAL PUBLIC LICENSE" in (folder / "elfutils/COPYING").read_text()
    assert all((folder / package / "recipe").is_dir() for package in ("elfutils", "libglib", "libiconv"))


def test_no_link_of_the_manual_is_dead(top):
    manual = top / "share/doc/heddle"
    pages = [page for page in manual.rglob("*.md") if "licences" not in page.parts]
    targets = [(page, path, anchor) for page in pages for path, anchor in links(page)]
    assert len(targets) > 50
    assert [(page, path) for page, path, anchor in targets
            if top not in path.parents or not path.exists() or anchor and anchor not in anchors(path)] == []


def test_it_has_the_optional_parts(top):
    heddle = top / "bin/heddle"
    lacking = re.findall(r"HEDDLE_\w+", execute(heddle, "info", "--json").stdout)
    assert not {"HEDDLE_LOOPS", "HEDDLE_PFM", "HEDDLE_PMIX"} & set(lacking)
    loaded = execute(heddle, "run", "--counters", "no_such_event", "true", status=125, env={"LD_DEBUG": "libs"}).stderr
    assert re.search(r"calling init: .*/bundled/libpfm\.so", loaded)


def test_its_pmix_finds_the_ranks_of_open_mpi_5(top):
    with job(*OPEN_MPI_5.launcher(4), OPEN_MPI_5.build(HANG), ranks=4) as process:
        settled(process, HANG_OF_4, "--find-by", "proc")
        assert execute(top / "bin/heddle", "stacks", "--find-by", "pmix", process.pid).stdout.startswith("4 ranks")
        assert finish(process) == "sum 103\n"


@pytest.mark.parametrize("way", ["pkg-config", "find_package"])
def test_a_program_finds_libheddle_and_its_lines_on_another_system(archive, way):
    """The program is linked where the archive will lie, and runs where there is no libdw."""
    home, run = user_of(debian_13(), archive)
    shutil.copytree(home / "heddle/share/doc/heddle/examples/backtrace", home / "project")
    script = {"pkg-config": "PKG_CONFIG_PATH=/home/heddle/lib/pkgconfig make",
              "find_package": "cmake . -DCMAKE_PREFIX_PATH=/home/heddle && make"}[way]
    execute(need("bwrap", "bubblewrap"), "--dev-bind", "/", "/", "--bind", home, "/home", "--chdir", "/home/project",
            "sh", "-ec", script, timeout=200, env={"MAKEFLAGS": ""})
    result = run("project/where crash", status=None)
    assert re.search(r"print_stack at \S*where.c:\d+\nmain at", result.stdout)
    assert re.search(r"main at where.c:\d+", result.stderr)
