"""Running one kernel in every thread of a team. The kernel claims its pieces of the work from a shared counter."""

from collections.abc import Callable

from edgemark.parallel.team import Team


def together(team: Team, work: Callable[[], object], worthwhile: bool) -> None:
    """Unless the work is `worthwhile` to wake threads for, the caller does it alone."""
    if team.threads == 1 or not worthwhile:
        work()
        return
    with team.helping(lambda _: work()):
        work()
