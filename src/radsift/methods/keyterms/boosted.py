"""LightGBM's and CatBoost's models as plain trees."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from radsift.methods.keyterms.trees import LEAF, Trees, join_trees

_NEVER = -100.0


def lightgbm_trees(model: Any, outputs: int) -> Trees:
    """The total is a logit for each class code. A class that the model never saw gets a very low one."""
    absent = np.where(np.isin(np.arange(outputs), model.classes_), 0, _NEVER)
    parts = [constant_tree(absent)]
    dump = model.booster_.dump_model()
    # With two classes there is one logit, for the second against a first of zero.
    scored = model.classes_[-dump["num_tree_per_iteration"] :]
    for place, tree in enumerate(dump["tree_info"]):
        nodes, rows = [tree["tree_structure"]], []
        output = np.eye(outputs)[scored[place % len(scored)]]
        for node in nodes:
            if "leaf_value" in node:
                rows.append((0, 0.0, LEAF, LEAF, output * node["leaf_value"]))
            else:
                rows.append(
                    (node["split_feature"], node["threshold"], len(nodes), len(nodes) + 1, output * 0)
                )
                nodes += [node["left_child"], node["right_child"]]
        parts.append(tuple(map(np.array, zip(*rows, strict=True))))
    return join_trees(parts)


def catboost_trees(model: Any) -> Trees:
    """The total is the regressor's estimate."""
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(str(file := Path(folder, "model.json")), format="json")
        dump = json.loads(file.read_bytes())
    scale, bias = dump["scale_and_bias"]
    parts = [constant_tree(bias)]
    for tree in dump["oblivious_trees"]:
        # All nodes of a level share a split, and the last split gives the highest bit of a leaf's number.
        splits, leaves = (tree["splits"] or [])[::-1], np.array(tree["leaf_values"])
        widths = [2**level for level in range(len(splits) + 1)]
        nodes = np.arange(sum(widths))
        is_split = nodes < len(leaves) - 1
        parts.append(
            (
                np.repeat([*(split["float_feature_index"] for split in splits), 0], widths),
                np.repeat([*(split["border"] for split in splits), 0], widths),
                np.where(is_split, 2 * nodes + 1, LEAF),
                np.where(is_split, 2 * nodes + 2, LEAF),
                np.r_[np.zeros(len(leaves) - 1), leaves * scale][:, np.newaxis],
            )
        )
    return join_trees(parts)


def constant_tree(value: Any) -> tuple[Any, ...]:
    return [0], [0.0], [LEAF], [LEAF], [value]
