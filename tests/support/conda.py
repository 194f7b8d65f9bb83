"""Packages from conda-forge, installed once with micromamba into a cache outside the tree."""

import os
from pathlib import Path

from support.harness import execute, locked, need

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "heddle"


def conda_prefix(folder, *packages):
    """Where the packages are installed; installs them first, or skips the test."""
    prefix, done = CACHE / folder, CACHE / f"{folder}.done"
    if not (done.exists() and prefix.exists()):
        micromamba = need("micromamba", "conda-forge")
        with locked(CACHE / f"{folder}.lock"):
            if not (done.exists() and prefix.exists()):
                execute(micromamba, "create", "-y", "-q", "-p", prefix, "-c", "conda-forge",
                        *packages, timeout=600)
                done.touch()
    return prefix
