"""Pairs of recordings of known content, for the text and for the page."""

from report.known import Known, Spell


def job(path, costs, ranks=1, **options):
    """`costs` gives the seconds of each call path."""
    spells = [Spell(calls, seconds) for calls, seconds in costs.items()]
    return Known().process(0, spells, copies=ranks).write(path, **options)


def two_callers(path, left, right, **options):
    return job(path, {"main setup": 1, "main via_left kernel leaf": 0.75 * left, "main via_left kernel": 0.25 * left,
                      "main via_right kernel leaf": 0.75 * right, "main via_right kernel": 0.25 * right}, **options)


def sizes(*ranks, **options):
    """A problem with 1 s that each rank repeats, and 16 s that they share."""
    return [job(f"n{n}", {"main serial": 1, "main parallel": 16 / n}, ranks=n, **options) for n in ranks]
