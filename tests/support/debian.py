"""Other releases of Debian, installed once with debootstrap into a cache outside the tree."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from support.arm64_packages import debian_mirror
from support.conda import CACHE
from support.harness import execute, locked, need, unavailable

NOBODY = 65534
PATH = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Debian:
    root: Path

    def sandbox(self, *options):
        """Only the root is visible, and no process outlives the command."""
        return [need("bwrap", "bubblewrap"), "--die-with-parent", "--unshare-pid", "--cap-add", "ALL",
                "--clearenv", "--setenv", "PATH", PATH, *options]

    def install(self, *packages):
        apt = [*self.sandbox("--bind", self.root, "/", "--proc", "/proc", "--dev", "/dev"), "env",
               "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-oAcquire::Retries=3",
               "-oAcquire::Languages=none", "-oDpkg::Options::=--force-unsafe-io"]
        # No package starts its daemon.
        (self.root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
        (self.root / "usr/sbin/policy-rc.d").chmod(0o755)
        execute(*apt, "update", timeout=300)
        execute(*apt, "install", "-y", "--no-install-recommends", *packages, timeout=1000)
        execute(*apt, "clean")

    def run(self, script, home, as_root=False, **options):
        """Runs a shell script without a network. It can write only to `home`, which it sees as /home."""
        user = [] if as_root else ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        execute("chown", "-R", 0 if as_root else NOBODY, home)
        sandbox = self.sandbox(
            "--ro-bind", self.root, "/", "--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys",
            "--perms", "1777", "--tmpfs", "/dev/shm", "--perms", "1777", "--tmpfs", "/tmp", "--tmpfs", "/run",
            "--unshare-net", "--unshare-uts", "--hostname", "localhost",
            "--bind", home, "/home", "--chdir", "/home", "--setenv", "HOME", "/home")
        return execute(*sandbox, *user, "sh", "-ec", script, **options)


def debian(folder, release, *packages, base=None):
    """The least that this release can be, or a copy of `base`, with these packages added."""
    if os.geteuid() != 0:
        unavailable("root, for debootstrap")
    if execute(need("bwrap", "bubblewrap"), "--unshare-pid", "--unshare-net", "--bind", "/", "/",
               "--proc", "/proc", "true", status=None).returncode:
        unavailable("the right to make namespaces")
    root, done = CACHE / folder, CACHE / f"{folder}.done"
    with locked(CACHE / f"{folder}.lock"):
        if not (done.exists() and root.exists() and done.read_text() == " ".join(packages)):
            done.unlink(missing_ok=True)
            shutil.rmtree(root, ignore_errors=True)
            if base:
                execute("cp", "-a", base.root, root, timeout=300)
            else:
                # Its mounts end with the namespace, even if it is killed.
                execute("unshare", "--mount", need("debootstrap", "debootstrap"), "--variant=minbase", release,
                        root, debian_mirror(), timeout=900)
                for name in "hosts", "resolv.conf":
                    shutil.copy(f"/etc/{name}", root / "etc")
            Debian(root).install(*packages)
            done.write_text(" ".join(packages))
    return Debian(root)
