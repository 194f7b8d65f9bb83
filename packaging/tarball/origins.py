"""Finds the package that a library came from, and copies its licences."""

from __future__ import annotations

import json
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from glibc import output

PREFACE = """\
heddle carries these libraries in lib/heddle/bundled. Each folder here holds a package's licences.
They are shared libraries, and you may replace any with a build of your own. They are as their packages
have them, but for the folders that they search for files. The folder of a conda-forge package
under the LGPL also has its recipe, with the address of the source and all patches. If you pass this
archive on, those licences ask you to offer that source too.

"""


@dataclass(frozen=True)
class Origin:
    name: str
    description: str
    papers: tuple[Path, ...]


def from_conda(library: Path, toolchain: Path) -> Origin:
    records = [json.loads(path.read_text()) for path in (toolchain / "conda-meta").glob("*.json")]
    [record] = [record for record in records if str(library.relative_to(toolchain)) in record["files"]]
    info = Path(record["extracted_package_dir"], "info")
    if not info.exists():
        sys.exit(f"micromamba's cache no longer has the licence of {record['name']}. Remove {toolchain}.")
    papers = list(info.glob("licenses/*"))
    if "LGPL" in record["license"]:
        papers.append(info / "recipe")
    if "LGPL-3" in record["license"]:
        # That licence is a supplement to the GPL, whose text comes with make.
        [make] = [other for other in records if other["name"] == "make"]
        papers.append(Path(make["extracted_package_dir"], "info/licenses/COPYING"))
    description = f"{record['version']} {record['build']} from conda-forge, {record['license']}"
    return Origin(record["name"], description, tuple(papers))


def from_dpkg(library: Path) -> Origin:
    # dpkg may know a file of /usr/lib as one of /lib.
    package = output("dpkg-query", "--search", f"*/{library.parent.name}/{library.name}").partition(": ")[0]
    name = package.partition(":")[0]
    notice = Path("/usr/share/doc", name, "copyright")
    cited = set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text()))
    source = output("dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}", package)
    return Origin(name, f"from the source package {source}", (notice, *filter(Path.exists, map(Path, sorted(cited)))))


def from_rpm(library: Path) -> Origin:
    fields = output("rpm", "--query", "--file", library, "--queryformat=%{NAME}\n%{SOURCERPM}, %{LICENSE}")
    name, source = fields.splitlines()
    papers = map(Path, output("rpm", "--query", "--file", library, "--licensefiles").splitlines())
    return Origin(name, f"from {source}", tuple(filter(Path.is_file, papers)))


def origin_of(library: Path, toolchain: Path | None) -> Origin:
    if toolchain and toolchain in library.parents:
        return from_conda(library, toolchain)
    return from_dpkg(library) if shutil.which("dpkg-query") else from_rpm(library)


def write_licences(libraries: dict[str, Path], toolchain: Path | None, folder: Path) -> None:
    lines = []
    for soname, library in sorted(libraries.items()):
        origin = origin_of(library, toolchain)
        lines.append(f"{soname}: {origin.name} {origin.description}\n")
        (folder / origin.name).mkdir(parents=True, exist_ok=True)
        for paper in origin.papers:
            if paper.is_dir():
                shutil.copytree(paper, folder / origin.name / paper.name, dirs_exist_ok=True)
            else:
                shutil.copyfile(paper, folder / origin.name / paper.name)
        if not origin.papers:
            (folder / origin.name).rmdir()  # SQLite is in the public domain
    (folder / "README").write_text(PREFACE + "".join(lines))
