"""The build under test is packaged and installed, and two reduced builds are made from a clone. What
is installed must work without any source or build tree."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.harness import BUILD, MPICH, ROOT, build, execute, need, unavailable

# Quick to compile. The optimised code is what all the other tests run.
QUICK = ["-DCMAKE_BUILD_TYPE=Debug"]
ISOLATED = ["unshare", "--map-root-user", "--mount"]


def make(source, tree, *options, target="all"):
    table = execute("cmake", "-S", source, "-B", tree, *QUICK, *options, timeout=300).stdout
    execute("cmake", "--build", tree, "--target", target, "--parallel", os.cpu_count(), timeout=800)
    return table


def without_trees(*command, **options):
    """Runs a command for which the folders that heddle was installed from are empty."""
    folders = [*(ROOT / name for name in ("src", "include", "packaging")),
               *(BUILD / name for name in ("bin", "lib", "share", "generated", "src", "packaging"))]
    hide = "".join(f"mount -t tmpfs none {shlex.quote(str(folder))}; " for folder in folders)
    return execute(*ISOLATED, "sh", "-ec", hide + 'exec "$@"', "sh", *command, **options)


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git repository to clone")
    need("dpkg-shlibdeps", "dpkg-dev")
    if execute(*ISOLATED, "true", status=None).returncode != 0:
        unavailable("a mount namespace")
    top = tmp_path_factory.mktemp("builds")
    source, partial, small, packed = top / "source", top / "partial", top / "small", top / "packed"
    execute(need("git", "git"), "clone", "--quiet", "--depth=1", ROOT.as_uri(), source)
    before = stamps(source)

    small_table = make(source, small, "--preset=smallest", "-DHEDDLE_STRICT=POSIX",
                       "-DHEDDLE_INTERNAL_CHECKS=all")
    execute("cmake", "--install", small, "--prefix", top / "smallest")

    execute("cmake", "--install", BUILD, "--prefix", top / "elsewhere")
    (top / "elsewhere").rename(top / "installed")
    execute("cpack", "-B", packed, cwd=BUILD, timeout=300)
    deb, = (shutil.copy(path, top) for path in packed.glob("heddle_*.deb"))
    execute("dpkg-deb", "--extract", deb, top / "root")

    make(source, partial, "-DHEDDLE_TESTS=OFF", "-DHEDDLE_FORTRAN=OFF", "-DHEDDLE_MPI_IO=OFF", target="heddle_preload")
    shutil.copytree(top / "installed", top / "reduced", symlinks=True)
    shutil.copy(partial / "lib" / "heddle" / "libheddle-preload.so", top / "reduced" / "lib" / "heddle")

    after = stamps(source)
    for folder in source, partial, small, packed:
        shutil.rmtree(folder)
    return SimpleNamespace(top=top, deb=deb, small_table=small_table, source_is_untouched=before == after)


def profile(prefix, *command, options=(), **keywords):
    heddle = prefix / "bin" / "heddle"
    without_trees(heddle, "run", "-q", "--force", "-o", "job.heddle", *options, "--", *command, **keywords)
    assert ";compute" in without_trees(heddle, "export", "job.heddle", "--format", "folded").stdout
    return json.loads(without_trees(heddle, "report", "job.heddle", "--json").stdout)


def job(*flags):
    return [*MPICH.launcher(2), MPICH.build("packages/programs/swap.c", *flags)]


def sends(report):
    return sum(call["count"] for call in report["mpi"]["calls"] if call["function"] == "MPI_Send")


def exported(prefix):
    library = prefix / "lib" / "heddle" / "libheddle-preload.so"
    return execute("nm", "-D", "--defined-only", "--just-symbols", library).stdout.split()


def test_builds_write_nothing_into_the_source(made):
    assert made.source_is_untouched


@pytest.mark.parametrize("prefix", ["installed", "root/usr"])
def test_each_installation_profiles_an_mpi_job(made, prefix):
    assert sends(profile(made.top / prefix, *job())) == 200


def test_the_deb_names_what_it_needs(made):
    depends = execute("dpkg-deb", "--field", made.deb, "Depends").stdout
    named = set(re.findall(r"(?:^|, )([^\s,]+)", depends))
    binaries = [path for path in (made.top / "root").rglob("*")
                if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", execute("readelf", "-d", *binaries).stdout))
    for soname in needed - {path.name for path in binaries}:
        owners = re.findall(r"^([^:\s]+)", execute("dpkg-query", "--search", f"*/{soname}").stdout, re.M)
        assert named & set(owners), soname
    assert not re.search("mpich|openmpi|-dev", depends)
    listing = execute("dpkg-deb", "--contents", made.deb).stdout
    for name in ["man/man1/heddle-run.1.gz", "zsh/vendor-completions/_heddle", "doc/heddle/copyright",
                 "bash-completion/completions/heddle"]:
        assert f"./usr/share/{name}\n" in listing


def test_no_binary_looks_for_libraries_in_the_build(made):
    for path in (made.top / "installed").rglob("*"):
        if path.is_file() and path.read_bytes().startswith(b"\x7fELF"):
            assert str(BUILD) not in "".join(re.findall("R.*PATH.*", execute("readelf", "-d", path).stdout))


def test_an_adapter_is_added_to_an_installation(made):
    folder = build("packages/programs/disguise.c", "-shared", "-fPIC", name="libdisguise.so").parent
    flags = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-Wl,--no-as-needed", "-ldisguise"]
    prefix = made.top / "installed"
    assert profile(prefix, *job(*flags))["mpi"] is None
    without_trees(prefix / "bin" / "heddle", "adapt", "mpicc.mpich", *flags)
    assert sends(profile(prefix, *job(*flags))) == 200


@pytest.mark.parametrize("way", ["pkg-config", "find_package"])
def test_another_project_finds_the_library(made, way):
    prefix = made.top / "installed"
    shutil.copytree(ROOT / "examples" / "backtrace", "project")
    if way == "pkg-config":
        without_trees("make", "-C", "project", env={"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")})
        program = "project/where"
    else:
        without_trees("cmake", "-S", "project", "-B", "tree", f"-DCMAKE_PREFIX_PATH={prefix}")
        without_trees("cmake", "--build", "tree")
        program = "tree/where"
    result = without_trees(program, "crash", status=None)
    assert re.search(r"print_stack at \S*where.c:\d+\nmain at", result.stdout)
    assert re.search(r"main at where.c:\d+", result.stderr)


def test_the_module_file(made):
    prefix = made.top / "installed"
    Path("modules").mkdir()
    Path("modules/linked").symlink_to(*(prefix / "share" / "modulefiles" / "heddle").iterdir())
    for folder, name in (prefix / "share" / "modulefiles", "heddle"), (Path.cwd() / "modules", "linked"):
        script = (f'eval "$({need("modulecmd", "environment-modules")} bash load {name})";'
                  "command -v heddle; man -w heddle-run; pkg-config --exists heddle && manpath -q")
        lines = execute("bash", "-c", script, env={"MODULEPATH": str(folder)}).stdout.splitlines()
        assert lines[:2] == [str(prefix / "bin/heddle"), str(prefix / "share/man/man1/heddle-run.1")]
        assert "/usr/share/man" in lines[2]


def test_without_fortran_and_mpi_io(made):
    gone = set(exported(made.top / "installed")) - set(exported(made.top / "reduced"))
    assert {"mpi_send_", "MPI_File_open", "PMPI_File_read_all"} <= gone
    assert all(re.match("p?mpi_|P?MPI_File_", name) for name in gone)
    assert sends(profile(made.top / "reduced", *job())) == 200


def test_the_smallest_build(made):
    prefix = made.top / "smallest"
    assert re.search(r"HEDDLE_MPI +off +.*: switched off\n", made.small_table)
    assert re.search(r"HEDDLE_FORTRAN +off +.*: they need HEDDLE_MPI\n", made.small_table)
    assert not [name for name in exported(prefix) if re.match("P?MPI_|GOMP_|ompt_|_ZN3tbb", name)]
    report = profile(prefix, *job(), env={"HEDDLE_INTERNAL_LOG": str(Path("log").resolve())})
    assert (report["ranks"], report["mpi"]) == (2, None)
    events = [line.split()[3] for line in Path("log").read_text().splitlines()]
    assert events.count("segment") >= 2 and "fault" not in events

    heddle = prefix / "bin" / "heddle"
    assert "HEDDLE_MPI" in json.loads(execute(heddle, "info", "--json").stdout)["built_without"]
    execute(heddle, "run", "-q", "-o", "plain.heddle", "--counters", "page-faults", "true")
    assert "Zydis" in execute(heddle, "report", "plain.heddle", "--view", "loops", status=1).stderr
    assert "built with libpfm4" in execute(heddle, "run", "--counters", "uops", "true", status=125).stderr
    for option in "--log", "--check=mpi", "--check=mutex", "--check=mem":
        assert "not in this build" in execute(heddle, "run", option, "true", status=125).stderr


def configure_without(module):
    """As on a machine that lacks this one library."""
    Path("modules").mkdir()
    for folder in execute("pkg-config", "--variable=pc_path", "pkg-config").stdout.strip().split(":"):
        for path in Path(folder).glob("*.pc"):
            if path.stem != module and path.exists() and not Path("modules", path.name).exists():
                Path("modules", path.name).symlink_to(path)
    return execute("cmake", "-S", ROOT, "-B", "tree", status=None, timeout=300,
                   env={"PKG_CONFIG_LIBDIR": str(Path("modules").resolve()), "PKG_CONFIG_PATH": ""})


def test_a_missing_optional_library_turns_its_feature_off():
    result = configure_without("pmix")
    assert result.returncode == 0 and re.search(r"HEDDLE_PMIX +off .*\(libpmix-dev\)", result.stdout)


def test_a_missing_required_library_names_its_package():
    result = configure_without("sqlite3")
    assert result.returncode != 0 and "install libsqlite3-dev" in " ".join(result.stderr.split())


def test_a_library_that_is_too_old_is_called_so():
    Path("glib-2.0.pc").write_text("Name: GLib\nDescription: that of RHEL 8\nVersion: 2.56.4\n")
    result = execute("cmake", "-S", ROOT, "-B", "tree", status=1, timeout=300, env={"PKG_CONFIG_PATH": str(Path.cwd())})
    assert "2.68" in result.stderr and "2.56.4" in result.stderr
