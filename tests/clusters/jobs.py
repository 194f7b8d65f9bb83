"""What the tests of clusters share."""

from support.harness import build, folded, report, seconds_under
from support.marks import line_of, lines_in

HANDLES_END = "clusters/programs/handles_end.c"


def worker(name="first_build", *flags, **options):
    return build("clusters/programs/replaced.c", f"-DNAME={name}", *flags, name="app", **options)


def check_named(recording, *names):
    assert report(recording)["notices"] == []
    for name in names or ["first_build"]:
        assert seconds_under(folded(recording), "main", name) > 0


def check_interrupted(ended):
    assert ended["kind"] == "interrupted" and "SIGTERM" in ended["message"]
    assert any(line_of(HANDLES_END, "interrupted") in lines_in(entry, HANDLES_END) for entry in ended["related"])
