"""What heddle and strace each say that a job did to the files of the current folder."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from support.harness import HEDDLE, execute, need, report

KEYS = "opens", "reads", "writes", "syncs", "bytes_read", "bytes_written"
READS, WRITES = "read|readv|pread64|preadv2?", "write|writev|pwrite64|pwritev2?"


def files_of(recording="job.heddle", *filters):
    """The rows of --view io, by their paths, which are relative where they can be."""
    rows = report(recording, "--view", "io", *filters)["io"]
    return {row["path"].removeprefix(f"{Path.cwd()}/"): row for row in rows}


def traced_counts(prefix):
    counts = defaultdict(Counter)
    here = re.escape(str(Path.cwd()))
    name = rf"\d+<{here}/({prefix}[^>]*)>(?:\(deleted\))?"

    def add(file, calls, amount, result):
        counts[file].update({calls: 1, amount: int(result)})

    for line in "".join(path.read_text(errors="replace") for path in Path().glob("trace.*")).splitlines():
        if found := re.match(rf"(?:open|openat|creat)\(.* = {name}$", line):
            counts[found[1]]["opens"] += 1
        elif found := re.match(rf'open(?:at)?\(.*"(?:{here}/)?({prefix}[^"]*)".* = -1 ', line):
            counts[found[1]]["opens"] += 1
        elif found := re.match(rf"f(?:data)?sync\({name}", line):
            counts[found[1]]["syncs"] += 1
        elif found := re.match(rf"(?:{READS})\({name}.* = (\d+)$", line):
            add(found[1], "reads", "bytes_read", found[2])
        elif found := re.match(rf"(?:{WRITES})\({name}.* = (\d+)$", line):
            add(found[1], "writes", "bytes_written", found[2])
        elif found := re.match(rf"sendfile\({name}, {name}.* = (\d+)$", line):
            add(found[1], "writes", "bytes_written", found[3])
            add(found[2], "reads", "bytes_read", found[3])
    return {file: {key: own[key] for key in KEYS} for file, own in counts.items()}


def assert_agrees_with_strace(*command, prefix="data", env=None):
    """Both watch the same run, whose standard output is the file data.out. Returns heddle's rows."""
    calls = "/^(open|openat|creat|f(data)?sync|p?(read|write)(64|v|v2)?|sendfile)$"
    execute("sh", "-c", 'exec "$@" >data.out', "sh", HEDDLE, "run", "-q", "-o", "job.heddle", "--",
            need("strace", "strace"), "-ff", "-y", "-s0", "-e", f"trace={calls}", "-o", "trace",
            *command, env=env)
    files, traced = files_of(), traced_counts(prefix)
    assert traced
    counted = {name: {key: row[key] for key in KEYS} for name, row in files.items() if name.startswith(prefix)}
    assert {name: row for name, row in counted.items() if any(row.values())} == traced
    assert "[not seen]" not in files
    return files
