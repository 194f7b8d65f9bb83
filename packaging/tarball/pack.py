"""pack.py TREE FOLDER [TOOLCHAIN] installs a build, adds the libraries it needs, and makes the archive."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import glibc
from glibc import output
from origins import write_licences

# A copy of GCC's runtime would hide the newer one that an MPI needs, when heddle loads that MPI.
LEFT_TO_THE_SYSTEM = re.compile(r"(lib(c|m|dl|pthread|rt|util|resolv|stdc\+\+|gcc_s)|ld-linux.*)\.so")
TERMINFO = b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo"


def dependencies(binary: Path, toolchain: Path | None) -> dict[str, Path]:
    """The files of all that `binary` needs, directly or not, by soname."""
    env = {**os.environ, "LD_LIBRARY_PATH": str(toolchain / "lib")} if toolchain else None
    listing = output("ldd", binary, env=env)
    if "not found" in listing:
        sys.exit(f"{binary} needs a library that is missing:\n{listing}")
    found = re.findall(r"^\s*([^/\s]+) => (/.*) \(0x", listing, re.MULTILINE)
    return {name: Path(path).resolve() for name, path in found if not LEFT_TO_THE_SYSTEM.match(name)}


def without_paths(library: bytes, toolchain: Path) -> bytes:
    """conda writes its prefix into libraries, with room to spare. On another host that folder may be
    anybody's, so no plug-in or setting must be read from it."""
    prefix = os.fsencode(toolchain)

    def replace(text: re.Match[bytes]) -> bytes:
        new = text[0].rstrip(b"\0").replace(prefix + b"/share/terminfo", TERMINFO).replace(prefix, b"/dev/null")
        if len(new) >= len(text[0]):
            sys.exit(f"A library has no room for the path {new!r}. Build in a folder with a shorter name.")
        return new.ljust(len(text[0]), b"\0")

    # Its ncurses looks for xterm in the folder 78, but Linux systems have it in the folder x.
    library = library.replace(b"%s/./%02x/%s\0", b"%s/././%c/%s\0")
    return re.sub(re.escape(prefix) + rb"[^\0]*\0+", replace, library)


def bundle(top: Path, tree: Path, toolchain: Path | None) -> None:
    """The folders are those that packaging/CMakeLists.txt makes the programs search."""
    private = top / "lib" / "heddle"
    common = dependencies(top / "bin" / "heddle", toolchain)
    if pfm := setting(tree, "HEDDLE_PFM_LIBRARY"):
        common["libpfm.so.4"] = Path(pfm).resolve()
    for_pmix = dependencies(private / "heddle-pmix", toolchain) if (private / "heddle-pmix").exists() else {}
    libraries = {**for_pmix, **common}
    for soname, library in libraries.items():
        folder = private / "bundled" / ("" if soname in common else "pmix")
        folder.mkdir(parents=True, exist_ok=True)
        data = library.read_bytes()
        (folder / soname).write_bytes(without_paths(data, toolchain) if toolchain else data)
    write_licences(libraries, toolchain, top / "share" / "doc" / "heddle" / "licences")


def setting(tree: Path, name: str) -> str:
    found = re.search(rf"^{name}:\w+=(.*)$", (tree / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found[1] if found and not found[1].endswith("-NOTFOUND") else ""


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def main(tree: Path, folder: Path, toolchain: Path | None = None) -> None:
    top = tree / "staged" / setting(tree, "HEDDLE_TARBALL_NAME")
    shutil.rmtree(top.parent, ignore_errors=True)
    subprocess.run(["cmake", "--install", tree, "--prefix", top], check=True, stdout=subprocess.DEVNULL)
    bundle(top, tree, toolchain)

    binaries = [path for path in top.rglob("*") if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
    needed, neediest = max((glibc.needed_by(path), path) for path in binaries)
    if toolchain and needed > glibc.NEWEST_ALLOWED:
        sys.exit(f"{neediest} needs glibc {needed[0]}.{needed[1]}, so the archive would not run everywhere.")

    archive = folder / f"{top.name}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as packed:
        packed.add(top, top.name, filter=without_owner)
    needed = glibc.NEWEST_ALLOWED if toolchain else needed
    print(f"{archive} has {archive.stat().st_size / 1e6:.1f} MB, and needs glibc {needed[0]}.{needed[1]} or later.")
    if not toolchain:
        print("It was built for this host's glibc and libstdc++, since micromamba is not in PATH.\n"
              "With micromamba, it would run on any host with glibc 2.28 or later.")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
