"""Reads the JSON that slant-bench saves."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def read_rows(paths: Iterable[Path], key: str) -> list[Row]:
    """The verified rows in which `key` was measured. Exits with the cause if there are none."""
    rows: list[Row] = []
    for path in paths:
        try:
            listed = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            sys.exit(f"{path}: {error}")
        if not isinstance(listed, list) or not all(isinstance(row, dict) for row in listed):
            sys.exit(f"{path}: expected the array of rows that slant-bench --save writes")
        rows += [row for row in listed if row.get("verified") and row.get(key)]
    if not rows:
        sys.exit(f"no verified row has a measured '{key}'")
    return rows
