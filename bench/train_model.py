#!/usr/bin/env python3
"""Trains the classifier's decision tree on the timings of `slant-bench formats --save FILE`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from sklearn.tree import DecisionTreeRegressor

from results import Row, read_rows

MODEL_VERSION = 1
LABELS = ["diagonal", "remainder", "indexbdia", "sell", "csr"]
CLOSE = 1.05
MAX_REMAINDER_SHARE = 0.4  # As in host/select/ranking.cpp.

# The cases have one size in bytes, so these could only stand in for other features.
SIZE_FEATURES = {"rows", "cols", "nnz", "diagonals", "dia_fill"}

Node = dict[str, Any]


def is_close(row: Row, label: str) -> bool:
    seconds: dict[str, float] = row["label_seconds"]
    return label in seconds and seconds[label] <= CLOSE * min(seconds.values())


def train(rows: list[Row], depth: int, leaf: int) -> list[Node]:
    """Several formats often tie, so each has its own output: whether it was close to the best."""
    names = [name for name in rows[0]["features"] if name not in SIZE_FEATURES]
    regressor = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf, random_state=0)
    tree = regressor.fit(
        [[row["features"][name] for name in names] for row in rows],
        [[float(is_close(row, label)) for label in LABELS] for row in rows],
    ).tree_

    def node(number: int) -> Node:
        if tree.children_left[number] < 0:
            return {"scores": [round(float(score), 2) for score in tree.value[number].ravel()]}
        return {
            "feature": names[tree.feature[number]],
            "threshold": float(f"{tree.threshold[number]:.5g}"),
            "below": int(tree.children_left[number]),
            "above": int(tree.children_right[number]),
        }

    return [node(number) for number in range(tree.node_count)]


def choose(nodes: list[Node], row: Row) -> str:
    """The best-scored label of those that fit. Fewer bytes break a tie, as in the library."""
    node = nodes[0]
    while "scores" not in node:
        below = row["features"][node["feature"]] <= node["threshold"]
        node = nodes[node["below" if below else "above"]]
    scores = dict(zip(LABELS, node["scores"], strict=True))
    moved: dict[str, float] = row["label_bytes"]
    has_remainder = 0 < row["features"]["remainder_share"] <= MAX_REMAINDER_SHARE
    labels = [label for label in moved if label != "remainder" or has_remainder]
    return max(labels, key=lambda label: (scores[label], -moved[label]))


def right_on_unseen_families(rows: list[Row], depth: int, leaf: int) -> int:
    right = 0
    for family in {row["group"] for row in rows}:
        nodes = train([row for row in rows if row["group"] != family], depth, leaf)
        right += sum(is_close(row, choose(nodes, row)) for row in rows if row["group"] == family)
    return right


def model_text(device: str, nodes: list[Node]) -> str:
    head = json.dumps({"version": MODEL_VERSION, "device": device, "labels": LABELS})
    lines = ",\n  ".join(json.dumps(node) for node in nodes)
    return f'{head.removesuffix("}")},\n "nodes": [\n  {lines}]}}\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timings", nargs="+", type=Path)
    parser.add_argument("-o", "--output", required=True, type=Path)
    parser.add_argument("--depth", type=int, default=4, help="of the tree (default 4)")
    parser.add_argument("--leaf", type=int, default=6, help="fewest matrices in a leaf (default 6)")
    arguments = parser.parse_args()
    if min(arguments.depth, arguments.leaf) < 1:
        parser.error("--depth and --leaf must be at least 1")

    rows = read_rows(arguments.timings, "label_seconds")
    if len({row["device"] for row in rows}) > 1:
        sys.exit("the timings are from both cpu and cuda; a model serves one of them")
    nodes = train(rows, arguments.depth, arguments.leaf)
    try:
        arguments.output.write_text(model_text(rows[0]["device"], nodes))
    except OSError as error:
        sys.exit(str(error))

    print(f"{arguments.output}: {len(nodes)} nodes, from {len(rows)} matrices")
    if len({row["group"] for row in rows}) > 1:
        right = right_on_unseen_families(rows, arguments.depth, arguments.leaf)
        print(f"with each family left out in turn, within 5% of the best on {right} of {len(rows)}")


if __name__ == "__main__":
    main()
