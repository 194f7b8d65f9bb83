"""What must hold for every runtime, on the programs of known truth."""

from support.harness import folded, heddle, seconds_under

WAIT_MARKERS = ("[idle]", "[waiting for a lock]")
LOCK_HELD = "[holding a lock]"


def blame(recording):
    """Idleness by the path that caused it, after checking that it adds up to the idleness seen."""
    caused = folded(recording, "--metric", "idle")
    seen = sum(seconds for path, seconds in folded(recording).items() if path[-1] in WAIT_MARKERS)
    assert abs(sum(caused.values()) - seen) <= 0.002, (caused, seen)
    return caused


def check_serial_code(recording, culprit="serial", seconds=0.5):
    caused = blame(recording)
    assert 0.85 * seconds <= seconds_under(caused, "main", culprit) <= 1.2 * seconds, caused
    assert seconds_under(caused, LOCK_HELD) < 0.05 * seconds


def check_holder(recording):
    """`hold_long` keeps another thread from a lock for 0.4 s."""
    caused, waits = blame(recording), folded(recording)
    held = seconds_under(caused, "main", "hold_long", LOCK_HELD)
    assert held > 0.25 and held > 0.9 * seconds_under(caused, LOCK_HELD), caused
    assert seconds_under(waits, "main", "[waiting for a lock]") >= held - 0.002


def check_leaves(recording, is_right):
    """At least 99% of the work in `leaf` has a path that `is_right`. Returns those paths."""
    leaves = {path: seconds for path, seconds in folded(recording, "--metric", "cpu").items()
              if "leaf" in path}
    wrong = {path: seconds for path, seconds in leaves.items() if not is_right(path)}
    assert leaves and sum(wrong.values()) <= 0.01 * sum(leaves.values()), wrong
    return leaves


def starts_once_at_main(path):
    return path.count("main") == 1 and not any(
        name.startswith(("[", "GOMP_", "gomp_", "__kmp", "__cilkrts", "tbb::detail::r1"))
        or name in ("start_thread", "clone3") for name in path[:path.index("leaf")])


def is_whole_recursion(path):
    """The programs call `divide` with a depth of 8."""
    return starts_once_at_main(path) and path.count("tasks") == 1 and path.count("divide") == 9


def summary(recording):
    return " ".join(heddle("report", recording).stdout.split())
