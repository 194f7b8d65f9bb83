"""Debian's arm64 packages, unpacked in a cache outside the tree. apt works there with a state of its
own, so the machine's packages and architectures stay as they are."""

import os
import shutil

from support.conda import CACHE
from support.harness import execute, locked, need


def debian_mirror():
    mirror = execute("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)").stdout
    [address, *_] = [line.split()[0] for line in mirror.splitlines() if line.split()[0].endswith("/debian/")]
    return address


def sources_of(release, state):
    """apt's settings for another release of Debian, on the machine's own mirror."""
    (state / "sources.list").write_text(f"deb {debian_mirror()} {release} main\n")
    return {"Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": "-"}


def download(packages, state, release=None):
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = {"APT::Architecture": "arm64", "APT::Architectures": "arm64", "Dir::State": state,
                "Dir::State::status": state / "status", "Dir::Cache": state,
                "Acquire::Languages": "none", "Acquire::Retries": 3, **(sources_of(release, state) if release else {})}
    apt = [need("apt-get", "Debian"), "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    execute(*apt, "update", status=None, timeout=300)  # a source without arm64 does no harm
    execute(*apt, "install", "--download-only", "--no-install-recommends", "-y", *packages,
            timeout=600)
    return sorted((state / "archives").glob("*.deb"))


def unpack(archives, root):
    for archive in archives:
        execute("dpkg-deb", "--extract", archive, root)
    for link in root.rglob("*"):
        if link.is_symlink() and link.readlink().is_absolute():
            target = root / link.readlink().relative_to("/")
            link.unlink()
            link.symlink_to(os.path.relpath(target, link.parent))


def arm64_root(folder, *packages, release=None):
    """A tree with these packages and all that they depend on; unpacks it first."""
    root, done = CACHE / folder, CACHE / f"{folder}.done"
    with locked(CACHE / f"{folder}.lock"):
        if not (done.exists() and root.exists() and done.read_text() == " ".join(packages)):
            state = CACHE / f"{folder}.apt"
            unpack(download(packages, state, release), root)
            shutil.rmtree(state)
            done.write_text(" ".join(packages))
    return root
