"""LightGBM's and CatBoost's models as plain trees."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from radsift.methods.trees import LEAF, Tree, Trees, join_trees

_UNSEEN_CLASS_LOGIT = -100.0


def lightgbm_trees(model: Any, classes: int) -> Trees:
    """The total is a logit for each class code."""
    dump, trees = model.booster_.dump_model(), []
    # With two classes there is one logit, for the second against a first of zero.
    scored = model.classes_[-dump["num_tree_per_iteration"] :]
    for place, tree in enumerate(dump["tree_info"]):
        nodes, links = [tree["tree_structure"]], []
        for node in nodes:
            if "leaf_value" in node:
                links.append((LEAF, LEAF, LEAF))
            else:
                links.append((node["split_feature"], len(nodes), len(nodes) + 1))
                nodes += [node["left_child"], node["right_child"]]
        thresholds = np.array([node.get("threshold", 0) for node in nodes])
        adds = np.array([[node.get("leaf_value", 0)] for node in nodes])
        trees.append(Tree(np.array(links), thresholds, scored[[place % len(scored)]], adds))
    return join_trees(np.where(np.isin(range(classes), model.classes_), 0, _UNSEEN_CLASS_LOGIT), trees)


def catboost_trees(model: Any) -> Trees:
    """The total is the regressor's estimate."""
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(str(file := Path(folder, "model.json")), format="json")
        dump = json.loads(file.read_bytes())
    (scale, bias), trees = dump["scale_and_bias"], []
    for tree in dump["oblivious_trees"]:
        # All nodes of a level share a split, and the last split gives the highest bit of a leaf's number.
        splits, leaves = (tree["splits"] or [])[::-1], np.array(tree["leaf_values"])
        widths = [2**level for level in range(len(splits) + 1)]
        features = np.repeat([*(split["float_feature_index"] for split in splits), LEAF], widths)
        thresholds = np.repeat([*(split["border"] for split in splits), 0], widths)
        left = np.where(features == LEAF, LEAF, 2 * np.arange(len(features)) + 1)
        adds = np.r_[np.zeros(len(leaves) - 1), leaves * scale][:, np.newaxis]
        trees.append(Tree(np.column_stack([features, left, left + 1]), thresholds, np.array([0]), adds))
    return join_trees(np.array(bias), trees)
