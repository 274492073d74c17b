"""The peer of als: the package implicit, on the files that `evenhand split` wrote.

Prints the seconds of the fit alone, and F1 at 15 on the test rows.
"""

import json
import os
import sys
import time

# implicit spreads rows over the cores itself, and asks for a BLAS that does not.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix

K = 15

train, test = (
    np.loadtxt(f"{sys.argv[1]}/{part}.csv", int, delimiter=",", skiprows=1, usecols=(0, 1))
    for part in ("train", "test")
)
shape = np.maximum(train.max(0), test.max(0)) + 1
seen, liked = (csr_matrix((np.ones(len(rows), "f4"), rows.T), shape) for rows in (train, test))
# Its defaults rank ml-1m far worse than this confidence and decay do.
model = AlternatingLeastSquares(factors=64, iterations=10, alpha=2.0, regularization=30.0, random_state=0)
start = time.perf_counter()
model.fit(seen, show_progress=False)
seconds = time.perf_counter() - start

users = np.flatnonzero(liked.getnnz(1))
lists, _ = model.recommend(users, seen[users], N=K)
hits = np.take_along_axis(liked[users].toarray(), lists, 1).sum(1)
precision, recall = hits.mean() / K, (hits / liked.getnnz(1)[users]).mean()
print(json.dumps({"seconds": seconds, "quality": float(2 * precision * recall / (precision + recall))}))
