"""Running a case and its peers up the sizes, within a limit of time."""

import os
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from timed.contenders import Contender
from timed.workspace import Missing

_ROUND_SIZES = [digit * 10**power for power in range(9) for digit in (1, 2, 5)]
_PILOT, _WIDE_PILOT = 20, 1000
_MOST_DRAWS, _ENOUGH_SECONDS = 9, 0.25
_WARM_UP_DRAW = -1
_RESTARTS = 2
# Shares of the limit, in a run that is not full.
_SHARE_OF_LESSER, _SHARE_OF_PEER = 0.15, 0.4


@dataclass(frozen=True)
class Case:
    """A feature through one interface. Sizes are held between `fewest` and `most`.

    usual_most: the largest size of a run that is not full.
    is_lesser:  it gets less of the limit, unless the run is full.
    is_slow:    one go takes seconds, so the first sizes are small.
    usual:      the texts of a run that is not full.
    texts:      all that it can run on.
    peer_texts: those that its peers can read.
    """

    feature: str
    interface: str
    own: Contender
    peers: dict[str, Contender] = field(default_factory=dict)
    fewest: int = 1
    most: int = _ROUND_SIZES[-1]
    usual_most: int = _ROUND_SIZES[-1]
    is_lesser: bool = False
    is_slow: bool = False
    usual: tuple[str, ...] = ("en",)
    texts: tuple[str, ...] = ("en", "ja")
    peer_texts: tuple[str, ...] = ("en", "ja")

    def runs_on(self, text, is_full):
        return text in self.usual or (is_full and text in self.texts)


@dataclass
class Timer:
    """`clock` is the field of a `Timing` that counts. Cases share the timings of a peer."""

    sizes: list[int]
    limit: float
    clock: str
    is_full: bool
    _known: dict = field(default_factory=dict)

    def record(self, case, space):
        """A run is its `steps`, each under the size that was `asked`, and why it has `failed`, if so."""
        wanted, most = {}, case.most if self.is_full else min(case.most, case.usual_most)
        for asked in self.sizes:
            size = min(max(asked, case.fewest), most)
            if size == asked or size not in wanted:
                wanted[size] = asked
        own = self._run(case, case.own, space, wanted)
        reached = {step["size"]: step["asked"] for step in own["steps"]}
        peers = case.peers if reached and space.language in case.peer_texts else {}
        return {
            "feature": case.feature,
            "interface": case.interface,
            "language": space.language,
            "own": own,
            "peers": {name: self._run(case, peer, space, reached) for name, peer in peers.items()},
        }

    def _run(self, case, contender, space, wanted):
        """A run in which numba compiled anything has only warmed its cache, and starts again."""
        for restarts in range(_RESTARTS, -1, -1):
            run, compiled = {"steps": []}, _last_compiled()
            try:
                with closing(self._climb(case, contender, space, wanted)) as climb:
                    for step in climb:
                        run["steps"].append(step)
                        if contender is case.own and _last_compiled() != compiled:
                            run["doubtful"] = "numba compiled something in each attempt"
                            if restarts:
                                break
            except Missing as error:
                return run | {"missing": str(error)}
            except Exception as error:
                return run | {"failed": f"{type(error).__name__}: {error}"}
            if "doubtful" not in run:
                break
        return run

    def _climb(self, case, contender, space, wanted):
        known = {} if contender is case.own else self._known.setdefault((contender, space), {})
        share = _SHARE_OF_LESSER if case.is_lesser else 1 if contender is case.own else _SHARE_OF_PEER
        limit = self.limit * (1 if self.is_full else share)
        with ExitStack() as stack:

            @cache
            def started():
                measure = stack.enter_context(contender.start(space))
                if not contender.is_cold and contender.warms_up:
                    measure(max(case.fewest, 2), _WARM_UP_DRAW)
                return measure

            def timing(size):
                if size not in known:
                    known[size] = self._median(started(), size, space.rows(size))
                times[size] = getattr(known[size], self.clock)
                return known[size]

            times, last, pilot = {}, 0, _pilot(case, contender)
            for size, asked in wanted.items():
                if max(times, default=0) < pilot < size:
                    timing(pilot)
                fitting = size
                # Each size that is run sharpens the guess at the next.
                while size > pilot and size not in known:
                    fitting = min(size, _most_within(limit, times, case.is_slow))
                    if fitting <= max(times):
                        break
                    timing(fitting)
                if fitting > last:
                    yield {"asked": asked, "size": fitting, **timing(last := fitting)._asdict()}

    def _median(self, measure, size, rows):
        timings = []
        while len(timings) < _MOST_DRAWS and sum(each.seconds for each in timings) < _ENOUGH_SECONDS:
            timings.append(timing := measure(size, len(timings)))
            if timing.rows not in (rows, None):
                raise ValueError(f"{timing.rows:,} rows came back for {size:,} reports.")
        return sorted(timings, key=lambda each: getattr(each, self.clock))[(len(timings) - 1) // 2]


def _pilot(case, contender):
    """A size that is safe to run unseen, and shows the reports' own cost beside the fixed one."""
    if case.is_slow:
        return max(case.fewest, _PILOT)
    return _WIDE_PILOT if contender.is_cold or case.fewest > _PILOT else _PILOT


def _most_within(limit, times, is_slow):
    """The largest round size whose reports would take `limit` seconds, fixed costs apart."""
    *smaller, largest = sorted(times)
    before = smaller[0] if smaller else 0
    # Where fixed costs hide the reports' own, noise could make them seem free, or far too dear.
    added = max(times[largest] - times.get(before, 0), 0.02 * times[largest])
    is_hidden = not is_slow and added < min(times[largest] / 3, limit)
    fitting = [size for size in _ROUND_SIZES if size * added / (largest - before) <= limit]
    return max([largest * (10 if is_hidden else 1), *fitting])


def _last_compiled():
    folder = os.environ.get("NUMBA_CACHE_DIR") or Path(find_spec("radsift").origin).parent
    return max((path.stat().st_mtime for path in Path(folder).rglob("*.nbi")), default=0)
