#!/usr/bin/env python3
"""Times reading Matrix Market files into CSR, in slant and in SciPy 1.12 or later.

Usage: reading.py SLANT [FILE.mtx ...]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

RUNS = 5
ROWS = 500_000


def generated_files(folder: Path) -> Iterator[Path]:
    """Writes seeded files of a few million entries, with values of full precision."""
    random = np.random.default_rng(1)
    offsets = [-700, -2, -1, 0, 1, 2, 700]
    diagonals = [random.standard_normal(ROWS - abs(offset)) for offset in offsets]
    banded = scipy.sparse.diags_array(diagonals, offsets=offsets)
    count = banded.nnz
    scattered = scipy.sparse.coo_array(
        (random.standard_normal(count), random.integers(ROWS, size=(2, count))),
        shape=(ROWS, ROWS),
    )
    cases = [
        ("by-rows", banded.tocsr(), "real", "general"),
        ("symmetric", scipy.sparse.tril(banded).tocsc(), "real", "symmetric"),
        ("complex", banded.tocsc() * (1 + 0.3j), "complex", "general"),
        ("shuffled", scattered, "real", "general"),
        ("pattern", scattered.tocsc(), "pattern", "general"),
    ]
    for name, matrix, field, symmetry in cases:
        path = folder / f"{name}.mtx"
        scipy.io.mmwrite(path, matrix, field=field, symmetry=symmetry)
        yield path
    subprocess.run(["gzip", "-1", folder / "symmetric.mtx"], check=True)
    yield folder / "symmetric.mtx.gz"


def compare(slant: str, path: Path, product: Path) -> str:
    """Takes turns, checks that both read the same matrix, and returns a row of the table."""
    command = [slant, "spmv", str(path), "-o", str(product), "--device", "cpu", "--json"]
    ours, parsing, theirs = [], [], []
    for _ in range(RUNS):
        report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        ours.append(report["read_seconds"])
        start = time.perf_counter()
        entries = scipy.io.mmread(path)
        parsing.append(time.perf_counter() - start)
        csr = scipy.sparse.csr_array(entries)
        theirs.append(time.perf_counter() - start)

    ones = np.ones(csr.shape[1])
    error = abs(scipy.io.mmread(product).ravel() - csr @ ones)
    if report["nnz"] != csr.nnz or np.any(error > 1e-12 * (abs(csr) @ ones)):
        sys.exit(f"{path}: slant and SciPy read different matrices")

    own, parse, peer = (statistics.median(times) for times in (ours, parsing, theirs))
    megabytes = path.stat().st_size / 1e6
    return f"{path.name:24}{megabytes:7.0f}{own:9.3f}{parse:9.3f}{peer:9.3f}{peer / own:10.2f}"


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(f"SciPy {scipy.__version__}; median seconds of {RUNS} runs")
    print(f"{'file':24}{'MB':>7}{'slant':>9}{'mmread':>9}{'with CSR':>9}{'speed-up':>10}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in [Path(file) for file in sys.argv[2:]] or generated_files(folder):
            print(compare(sys.argv[1], path, folder / "y.mtx"), flush=True)


if __name__ == "__main__":
    main()
