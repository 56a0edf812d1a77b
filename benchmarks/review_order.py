"""How many labels the worklist's order saves against random order. The public labels play the reviewer.

python benchmarks/review_order.py DATA_FOLDER [SET ...]
"""

import sys

from common import SETS, one_core, print_table, read_set

one_core()

import numpy as np
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold

import radsift
from radsift.worklist.ranking import certainty, doubt
from radsift.worklist.sample import ONE_IN

FOLDS = 5
# The term pack to start from, and the number of reports reviewed after each round.
PLANS = {
    "openi/normal": ("chest-xray", (50, 100, 150, 200, 300, 400, 600, 800, 1200)),
    "ctrate/findings18": ("chest-ct", (50, 100, 150, 200, 300, 400, 500)),
}
ORDERS = ("random", "worklist, from the term pack", "worklist, from a random start")


def main():
    for name in sys.argv[2:] or PLANS:
        pack, sizes = PLANS[name]
        texts, labels = read_set(name)
        texts, labels = np.array(texts, dtype=object), {key: np.array(own) for key, own in labels.items()}
        copies = [" ".join(text.lower().split()) for text in texts]
        splits = list(GroupKFold(FOLDS, shuffle=True, random_state=0).split(texts, groups=copies))
        scores = {order: [] for order in ORDERS}
        whole = []
        for fold, (pool, test) in enumerate(splits):
            shuffled = np.random.default_rng(fold).permutation(pool)
            whole.append(score(fit(texts, labels, pool), texts, labels, test))
            for order in ORDERS:
                start = radsift.load(pack) if "term pack" in order else None
                models = rounds(texts, labels, shuffled, sizes, start, is_ranked=order != "random")
                scores[order].append([score(model, texts, labels, test) for model in models])
        print(f"{name}: {SETS[name]}. With all {len(pool):,} reports of the pool: {np.mean(whole):.3f}.\n")
        show(sizes, len(pool), np.mean(whole), {order: np.array(own) for order, own in scores.items()})


def rounds(texts, labels, shuffled, sizes, model, is_ranked):
    """Review, train, and order the rest by the new model. Yields each model."""
    reviewed = []
    for size in sizes:
        done = set(reviewed)
        waiting = np.array([row for row in shuffled if row not in done])
        wanted = size - len(reviewed)
        drawn = wanted // ONE_IN if is_ranked and model is not None else wanted
        reviewed += waiting[:drawn].tolist()
        if drawn < wanted:
            rest = np.sort(waiting[drawn:])  # The worklist breaks ties by the order of loading.
            results = model.classify(texts[rest])
            doubts = doubt(results)
            ranks = np.where(list(map(bool, results.problems)), np.inf, certainty(doubts, results))
            reviewed += rest[np.argsort(ranks, kind="stable")[: wanted - drawn]].tolist()
        model = fit(texts, labels, reviewed)
        yield model


def fit(texts, labels, rows):
    """As the page advises, a target with only one label so far is left out."""
    return radsift.ReportClassifier().fit(
        texts[rows], {name: own[rows] for name, own in labels.items() if len(set(own[rows])) > 1}
    )


def score(model, texts, labels, test):
    """Accuracy for one target; for several, macro F1, with 0 for a target that was not learned."""
    answers = dict(zip(model.task.names, model.predict(texts[test]).reshape(len(test), -1).T, strict=True))
    if len(labels) == 1:
        return np.mean(answers["label"] == labels["label"][test])
    return np.mean(
        [
            f1_score(own[test] == "1", answers[name] == "1") if name in answers else 0
            for name, own in labels.items()
        ]
    )


def show(sizes, pool, whole, scores):
    random = scores["random"]
    curve = np.maximum.accumulate([*random.mean(axis=0), whole])

    def random_needs(level):
        """The labels at which random order's curve first reaches the level."""
        if level <= curve[0]:
            return f"under {sizes[0]}"
        return (
            f"over {pool:,}"
            if level > curve[-1]
            else f"{round(np.interp(level, curve, [*sizes, pool]), -1):,.0f}"
        )

    rows = []
    for at, size in enumerate(sizes):
        rows.append([f"{size:,}", f"{random[:, at].mean():.3f}"])
        for order in ORDERS[1:]:
            own = scores[order][:, at]
            error = (own - random[:, at]).std(ddof=1) / np.sqrt(FOLDS)
            rows[-1] += [f"{own.mean():.3f} ± {error:.3f}", random_needs(own.mean())]
    print_table(
        ["reports reviewed", "random", *(x for order in ORDERS[1:] for x in (order, "random needs"))], rows
    )


if __name__ == "__main__":
    main()
