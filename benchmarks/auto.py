"""What `auto` chooses with its defaults, beside `evidence` on the same folds. Run it on a quiet computer.

python benchmarks/auto.py DATA_FOLDER [--nested] [SET...]

With --nested, the whole of `auto` is also cross-validated, to check the score that it reports of itself.
"""

import sys
import time

from common import SETS, print_table, read_set

from radsift.classifier.settings import make_settings
from radsift.classifier.training_set import prepare
from radsift.evaluation import compare_results
from radsift.selection import train
from radsift.selection.cross_validation import cross_validate


def shown(estimate):
    return f"{estimate.value:.3f} [{estimate.low:.3f}, {estimate.high:.3f}]"


def main():
    names = [name for name in sys.argv[2:] if name != "--nested"] or SETS
    rows = []
    for name in names:
        settings, start = make_settings("auto"), time.perf_counter()
        data = prepare(settings, *read_set(name))
        trained = train(settings, data)
        seconds, card = time.perf_counter() - start, trained.account
        print_table(card.tables[0].columns, card.tables[0].rows)
        results = {"evidence": train(make_settings(), data).results, "auto": trained.results}
        del trained  # Its encoders' caches would speed up the runs that follow.
        if "--nested" in sys.argv:
            results["nested"] = cross_validate(settings, data, 5)
        comparison = compare_results(results, data.labels(), clusters=data.clusters)
        scores = {each.method: shown(each.score) for each in comparison.methods}
        figures = [scores.get(method, "-") for method in ("evidence", "auto", "nested")]
        rows.append([name, comparison.measure, card.facts["chosen"], f"{seconds:.0f}", *figures])
    print_table(
        ["Set", "Measure", "Chosen", "Seconds", "evidence", "auto, as reported", "auto, nested"], rows
    )


if __name__ == "__main__":
    main()
