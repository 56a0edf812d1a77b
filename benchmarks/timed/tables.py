"""Records as Markdown: a table for each group, then the worst gaps and whatever did not run."""

from itertools import groupby
from operator import itemgetter

from common import print_table

_GAPS_SHOWN = 15
_GROWTH_NOTED = 1.3
_LEGEND = """\
Times are {clock}. A count in brackets is the number of reports run, where it is not the column's.
Growth is the time per report at the largest size over that at the size before.
The peer's time and memory are at its largest size. A ratio is radsift's time over the peer's, at each size in
turn: under 1, radsift is quicker. ~ marks where the peer ran on fewer reports, and its time was extended.
"""


def title(record):
    return f"{record['feature']} {record['interface']} {record['language']}"


def faults(record, kind="failed"):
    runs = {"radsift": record["own"], **record["peers"]}
    return [f"{title(record)}, {name}: {run[kind]}" for name, run in runs.items() if kind in run]


def print_records(records, clock):
    print(_LEGEND.format(clock="CPU times" if clock == "cpu_seconds" else "wall times"))
    sizes = sorted({step["asked"] for record in records for step in record["own"]["steps"]})
    heads = ["Feature", "Through", "Text", *(f"{size:,}" for size in sizes), "Growth", "Peak MB"]
    for group, own in groupby(records, itemgetter("group")):
        print(f"### {group}\n")
        print_table([*heads, "Peer", "Ratio"], [_row(record, sizes, clock) for record in own])
    gaps = [gap for record in records if (gap := max(_gaps(record, clock), default=None))]
    growths = [(_growth(record["own"]["steps"], clock) or 0, title(record)) for record in records]
    _print_list("Worst gaps", [line for _, line in sorted(gaps, reverse=True)[:_GAPS_SHOWN]])
    _print_list(
        "Growing faster than the input",
        [f"{name}: {growth:.1f}" for growth, name in sorted(growths, reverse=True) if growth > _GROWTH_NOTED],
    )
    for kind in ("doubtful", "missing", "failed"):
        _print_list(kind.capitalize(), [line for record in records for line in faults(record, kind)])


def _row(record, sizes, clock):
    own, peers = record["own"], record["peers"]
    steps = own["steps"]
    cells = {step["asked"]: _time(step, clock, step["asked"]) for step in steps}
    growth = _growth(steps, clock)
    ratios = [
        " / ".join(mark + figure(ratio) for ratio, mark, *_ in _ratios(own, run, clock)) or "–"
        for run in peers.values()
    ]
    return [
        record["feature"] + " **failed**" * ("failed" in own),
        record["interface"],
        record["language"],
        *(cells.get(size, "–") for size in sizes),
        "–" if growth is None else figure(growth),
        f"{steps[-1]['megabytes']:,.0f}" if steps else "–",
        "; ".join(f"{name} {_peer(run, steps, clock)}" for name, run in peers.items()) or "–",
        "; ".join(ratios) or "–",
    ]


def _peer(run, own_steps, clock):
    for kind in ("missing", "failed"):
        if kind in run:
            return f"**{kind}**"
    last = run["steps"][-1]
    return f"{_time(last, clock, own_steps[-1]['size'])}, {last['megabytes']:,.0f} MB"


def _ratios(own, peer, clock):
    theirs = {step["asked"]: step for step in peer["steps"]}
    for step in own["steps"]:
        if other := theirs.get(step["asked"]):
            mark = "~" * (step["size"] != other["size"])
            yield step[clock] / _extended(peer["steps"][0], other, step["size"], clock), mark, step, other


def _extended(first, last, size, clock):
    """The time for `size` reports. What the first and smallest run took is a fixed cost, paid once."""
    if first is last or first["size"] > 1:
        return size * _each(last, clock)
    return last[clock] + max(last[clock] - first[clock], 0) * (size / last["size"] - 1)


def _gaps(record, clock):
    """At the largest size that both reached."""
    for name, run in record["peers"].items():
        for ratio, mark, step, other in list(_ratios(record["own"], run, clock))[-1:]:
            if ratio > 1:
                times = f"{_time(step, clock)} against {_time(other, clock)}"
                yield ratio, f"{title(record)}: {mark}{figure(ratio)} times as long as {name}, {times}"


def _growth(steps, clock):
    """Beside one report, fixed costs would hide it."""
    steps = [step for step in steps if step["size"] > 1]
    return _each(steps[-1], clock) / _each(steps[-2], clock) if len(steps) > 1 else None


def _each(step, clock):
    return step[clock] / step["size"]


def _time(step, clock, expected=None):
    shown = duration(step[clock])
    return shown if step["size"] == expected else f"{shown} ({step['size']:,})"


def duration(seconds):
    return f"{figure(seconds)} s" if seconds >= 0.995 else f"{figure(1000 * seconds)} ms"


def figure(value):
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}" if value >= 1 else f"{value:.2g}"


def _print_list(heading, lines):
    if lines:
        print(f"### {heading}\n", *(f"- {line}" for line in lines), "", sep="\n")
