"""A mismatch of collectives is one finding, and has one number."""

from mpicheck.twins import check
from support.harness import MPICH, report
from support.marks import line_in, line_of

SOURCE = "mpicheck/programs/numbers.c"


def places(finding):
    return [(entry["ranks"], line_in(entry, SOURCE)) for entry in [finding, *finding["related"]]]


def test_the_check_and_the_hang_watch_count_alike():
    [mismatch], _ = check(*MPICH.launcher(4), MPICH.build(SOURCE, "-O0"), "order",
                          options=["--hang-after", "1s"], status=124)
    [deadlock] = [each for each in report("job.heddle")["findings"] if each["kind"] == "deadlock"]
    assert "Collective 5 " in mismatch["message"] and "collective 5," in deadlock["message"]
    assert mismatch["count"] == 1


def test_a_mismatch_counts_once_however_many_ranks_see_it():
    (apart, together), _ = check(*MPICH.launcher(4), MPICH.build(SOURCE, "-O0"), "operation")
    assert places(apart) == [("2", line_of(SOURCE, "odd operation")), ("1,3", line_of(SOURCE, "even operation"))]
    assert line_in(together, SOURCE) == line_of(SOURCE, "one line")
    assert (apart["count"], together["count"]) == (3, 1)
