"""Times calls from Python, on frames, against the command on the same tables in Parquet files.

python bench/python_calls.py ML_1M_FOLDER [ROUNDS]
"""

import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import evenhand
from evenhand._binary import find_binary

warnings.simplefilter("ignore", evenhand.DataWarning)
source, rounds = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 5
columns = {"ratings": ["user", "item", "rating"], "users": ["user", "gender"]}
frames = {
    name: pd.read_csv(source / f"{name}.dat", sep="::", engine="python", names=names, usecols=range(len(names)))
    for name, names in columns.items()
}


def data() -> evenhand.Data:
    """Wrap the frames anew, as each timed call does."""
    return evenhand.Data(frames["ratings"], users=frames["users"])


base = evenhand.train(data())
fair = evenhand.repair(base, data(), protect="gender")
calls = {
    "train --data . --out base.safetensors": lambda: evenhand.train(data()),
    "repair base.safetensors --data . --protect gender --out fair.safetensors": lambda: evenhand.repair(
        base, data(), protect="gender"
    ),
    "audit base.safetensors fair.safetensors --data .": lambda: evenhand.audit([base, fair], data()),
    "recommend base.safetensors --data . --k 100 --out out/lists.parquet": lambda: base.recommend(data(), k=100),
    "export fair.safetensors --user-vectors out/vectors.parquet": fair.user_vectors,
}


def timed(call: Callable[[], object]) -> tuple[float, float]:
    """Return the seconds of a call, and the CPU seconds of this process."""
    start, own = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - start, time.process_time() - own


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "out").mkdir()
    for name, frame in frames.items():
        frame.to_parquet(Path(folder, f"{name}.parquet"))
    print(f"| Medians of {rounds} | Command | Python | Python's own CPU |\n|---|---|---|---|")
    for line, call in calls.items():
        words = [find_binary(), "--quiet", *line.split()]
        samples = [(timed(partial(subprocess.check_output, words, cwd=folder))[0], *timed(call)) for _ in range(rounds)]
        print(
            f"| {line.split()[0]} |",
            " | ".join(f"{statistics.median(s):.2f} s" for s in zip(*samples, strict=True)),
            "|",
        )
    for name, model in {"base": base, "fair": fair}.items():
        model.save(Path(folder, "out", name))
        assert Path(folder, "out", name).read_bytes() == Path(folder, f"{name}.safetensors").read_bytes(), name
    print("\nBoth ways gave the same model bytes.")
