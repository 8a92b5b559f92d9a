"""The peers' side of the benchmarks: BLAS, LAPACK, FAISS, PyTorch, NumPy and scikit-learn.

Each line of standard input names a case, and the answer is the seconds that one
call takes, or nan if the case's package is missing.
"""

import functools
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

Call = Callable[[], object]


def gemm(m: int, n: int, k: int, dtype: str, transpose_a: bool, transpose_b: bool) -> Call:
    import numpy as np

    rng = np.random.default_rng(1)
    a = rng.standard_normal((k, m)).astype(dtype).T if transpose_a else rng.standard_normal((m, k)).astype(dtype)
    b = rng.standard_normal((n, k)).astype(dtype).T if transpose_b else rng.standard_normal((k, n)).astype(dtype)
    return functools.partial(np.matmul, a, b, np.empty((m, n), dtype))


def linalg(name: str, rows: int, cols: int, sides: int) -> Call:
    import numpy as np

    rng = np.random.default_rng(1)
    a, b = rng.standard_normal((rows, cols)), rng.standard_normal((rows, sides))
    if name.startswith("eig"):
        a = a + a.T
    if name == "svd":
        return functools.partial(np.linalg.svd, a, full_matrices=False)
    return functools.partial(getattr(np.linalg, name), *([a, b] if sides else [a]))


def search(queries: int, rows: int, width: int, k: int) -> Call:
    import faiss
    import numpy as np

    rng = np.random.default_rng(1)
    index = faiss.IndexFlatL2(width)
    index.add(rng.standard_normal((rows, width), dtype=np.float32))
    return functools.partial(index.search, rng.standard_normal((queries, width), dtype=np.float32), k)


def lstm(steps: int, batch: int, inputs: int, hidden: int, layers: int, bidirectional: bool) -> Call:
    import torch

    layer = torch.nn.LSTM(inputs, hidden, layers, bidirectional=bidirectional)
    x = torch.randn(steps, batch, inputs, requires_grad=True)
    dy = torch.randn(steps, batch, hidden * (1 + bidirectional))

    def call() -> None:
        layer.zero_grad()
        x.grad = None
        layer(x)[0].backward(dy)

    return call


def csv(path: str) -> Call:
    import numpy as np

    return functools.partial(np.loadtxt, path, np.float32, delimiter=",", skiprows=1)


def topic(path: str, topics: int) -> Call:
    from sklearn.decomposition import LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer

    texts = [line.split("\t", 1)[1] for line in Path(path).read_text(encoding="utf8").splitlines()]
    counts = CountVectorizer(max_features=5000, stop_words="english").fit_transform(texts)
    return functools.partial(LatentDirichletAllocation(topics, random_state=0).fit, counts)


CASES: dict[str, Callable[..., Call]] = {case.__name__: case for case in (gemm, linalg, search, lstm, csv, topic)}
LONG = 5.0  # seconds, past which a call is timed only once


@functools.lru_cache(maxsize=1)
def prepare(case: str, *args: object) -> Call:
    return CASES[case](*args)


def median_call(call: Call, seconds: float, threads: int) -> float:
    from threadpoolctl import threadpool_limits

    with threadpool_limits(threads):
        began = time.perf_counter()
        call()
        if (first := time.perf_counter() - began) > LONG:
            return first
        calls: list[float] = []
        start = time.perf_counter()
        while len(calls) < 3 or time.perf_counter() - start < seconds:
            began = time.perf_counter()
            call()
            calls.append(time.perf_counter() - began)
    return statistics.median(calls)


def answer(case: str, args: list[object], threads: int, seconds: float) -> float:
    try:
        return median_call(prepare(case, *args), seconds, threads)
    except ImportError:
        return float("nan")


if __name__ == "__main__":
    for line in sys.stdin:
        print(answer(**json.loads(line)), flush=True)
