"""The peers of the commands that train: PyTorch for fit and lm, and scikit-learn for fit on text.

Usage: python bench/trainers.py {linear,deep,svm} TRAINING_FILE
       python bench/trainers.py lm TEXT_FILE STEPS

It trains once and prints the seconds that took. Its clock leaves out the imports and the reading of the file.
The two metrics follow the recipe in docs/numerics/method.md, without fit's check.
"""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC
from torch import Tensor
from torch.nn import functional

Training = Callable[[], object]

BATCH = 256
UER_EVERY = 4
UER_LAMBDA = 0.3


def read_texts(path: str) -> tuple[list[str], list[str]]:
    """Returns the texts and the labels of a file of lines "label<TAB>text"."""
    rows = [line.partition("\t") for line in Path(path).read_text(encoding="utf8").split("\n") if line]
    return [row[2] for row in rows], [row[0] for row in rows]


def read_table(path: str) -> tuple[Callable[[], Tensor], Tensor]:
    """Returns a function that computes a file's features, centred and of total variance 1, and its class numbers."""
    if path.endswith(".tsv"):
        rows, labels = read_texts(path)
    elif path.endswith(".csv"):
        cells = np.loadtxt(path, str, delimiter=",", skiprows=1)
        rows, labels = cells[:, 1:].astype(np.float32), cells[:, 0]
    else:
        with np.load(path) as arrays:
            rows, labels = arrays["X"].astype(np.float32), arrays["y"]

    def features() -> Tensor:
        words = TfidfVectorizer(max_features=5000, stop_words="english", sublinear_tf=True, dtype=np.float32)
        x = words.fit_transform(rows).toarray() if isinstance(rows, list) else rows
        return torch.from_numpy((x - x.mean(axis=0)) / np.sqrt(x.var(axis=0).sum()))

    return features, torch.from_numpy(np.unique(labels, return_inverse=True)[1])


def discriminants(x: Tensor, y: Tensor, count: int) -> Tensor:
    """Returns the starting components: regularized LDA within the leading directions of the class means and the rows."""
    rows, width = x.shape
    sizes = torch.bincount(y).to(x.dtype)
    centres = torch.zeros(len(sizes), width).index_add_(0, y, x) / sizes.unsqueeze(1)
    shares = functional.normalize(sizes.sqrt(), p=1, dim=0)
    spread = shares.sqrt().unsqueeze(1) * (centres - shares @ centres)
    _, _, of_centres = torch.svd_lowrank(spread, q=min(count, *spread.shape), niter=2)
    _, _, of_rows = torch.svd_lowrank(x, q=min(2 * count, rows, width), niter=2)
    basis, _ = torch.linalg.qr(torch.hstack([of_centres, of_rows]))

    small, small_spread = (x @ basis).double(), (spread @ basis).double()
    residuals = small - (centres @ basis).double()[y]
    ridge = max(functional.mse_loss(x, centres[y]).item(), 1e-4 / width)
    within = residuals.T @ residuals / rows + ridge * torch.eye(basis.shape[1])
    wanted = small_spread.T @ small_spread + (0.3 / rows) * small.T @ small
    inverse_root = torch.linalg.inv(torch.linalg.cholesky(within))
    _, directions = torch.linalg.eigh(inverse_root @ wanted @ inverse_root.T)
    return basis @ (inverse_root.T @ directions[:, -count:]).float()


@torch.no_grad()  # type: ignore[misc, untyped-decorator, unused-ignore]  # untyped without PyTorch
def add_uer_gradient(weights: Tensor) -> None:
    """Adds the gradient that uer/uniform.go derives, which is quicker than differentiating through eigh."""
    width, count = weights.shape
    centred = weights - weights.mean(dim=0) if count < width else weights
    eigenvalues, u = torch.linalg.eigh((centred.T @ centred).double())
    trace = eigenvalues.sum()
    shares = eigenvalues.relu() / trace
    logs = torch.log(shares + 1e-6 / count)
    derivative = u * ((logs - shares.dot(logs)) / trace) @ u.T
    weights.grad.addmm_(centred, derivative.float(), alpha=2 * UER_EVERY * UER_LAMBDA)


def nca_loss(embedded: Tensor, classes: Tensor, temperature: float) -> Tensor:
    """Returns the mean of -log P(a row picks a neighbour of its class), over the rows that have one."""
    unit = functional.normalize(embedded, dim=1)
    itself = torch.eye(len(classes), dtype=torch.bool)
    friends = (classes.unsqueeze(1) == classes) ^ itself
    picks = functional.log_softmax((unit @ unit.T / temperature).masked_fill(itself, -1e9), dim=1)
    return -torch.logsumexp(picks.masked_fill(~friends, -1e9), dim=1)[friends.any(dim=1)].mean()


def batches(y: Tensor, optimizer: torch.optim.Optimizer, steps: int) -> Iterator[tuple[int, Tensor]]:
    """Yields each step's number and rows. The caller finds the gradient, and the step is then taken."""
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=steps)
    odds = torch.bincount(y).float().rsqrt()[y]
    for step in range(steps):
        optimizer.zero_grad()
        yield step, torch.multinomial(odds, min(BATCH, len(y)))
        optimizer.step()
        cosine.step()


def linear(path: str) -> Training:
    features, y = read_table(path)

    def train() -> None:
        x = features()
        weights = discriminants(x, y, min(100, x.shape[1]))
        weights = torch.nn.Parameter(weights / (2 * (x @ weights).var(dim=0).sum()).sqrt())
        typical = weights.detach().square().mean().sqrt().item()
        for step, rows in batches(y, torch.optim.Adam([weights], lr=0.04 * typical), steps=400):
            inputs = functional.dropout(x[rows], 0.3, training=x.shape[1] > 100)
            nca_loss(inputs @ weights, y[rows], temperature=0.15).backward()
            if step % UER_EVERY == 0:
                add_uer_gradient(weights)

    return train


def deep(path: str) -> Training:
    features, y = read_table(path)
    units, outputs = 512, 64

    def train() -> None:
        x = features()
        first = discriminants(x, y, min(outputs, x.shape[1]))
        first /= (x @ first).var(dim=0).mean().sqrt()
        typical = first.square().mean().sqrt()
        direct = torch.nn.Parameter(functional.pad(first / typical, (0, outputs - first.shape[1])))
        hidden = torch.nn.Linear(x.shape[1], units)
        torch.nn.init.normal_(hidden.weight)
        output = torch.nn.Parameter(torch.zeros(units, outputs))
        adam = torch.optim.Adam([{"params": [direct, *hidden.parameters()]}, {"params": [output], "lr": 0.009}], lr=0.04)
        for step, rows in batches(y, adam, steps=1500):
            inputs = functional.dropout(x[rows], 0.3, training=x.shape[1] > 100)
            embedded = typical * (inputs @ direct) + functional.dropout(hidden(inputs).relu(), 0.1) @ output
            nca_loss(embedded, y[rows], temperature=0.1).backward()
            if step > 20 and step % UER_EVERY == 0:  # the output layer starts at zero, where UER has no gradient
                for weights in (direct, output):
                    if len(weights) > outputs:
                        add_uer_gradient(weights)

    return train


def svm(path: str) -> Training:
    texts, labels = read_texts(path)
    terms = [
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", max_features=30_000, sublinear_tf=True),
        TfidfVectorizer(ngram_range=(2, 5), analyzer="char_wb", max_features=30_000, sublinear_tf=True),
    ]
    return lambda: make_pipeline(make_union(*terms), Normalizer(), LinearSVC()).fit(texts, labels)


def lm(path: str, steps: str) -> Training:
    """The preset ptb-small."""
    streams, unroll, units = 20, 20, 200
    tokens = [token for line in Path(path).read_text(encoding="utf8").splitlines() for token in [*line.split(), "<eos>"]]
    vocabulary, ids = np.unique(tokens, return_inverse=True)
    text = torch.from_numpy(ids[: len(ids) - len(ids) % streams]).reshape(streams, -1).T
    embedding = torch.nn.Embedding(len(vocabulary), units)
    lstm = torch.nn.LSTM(units, units, num_layers=2)
    output = torch.nn.Linear(units, len(vocabulary))
    model = torch.nn.ModuleList([embedding, lstm, output])
    for weights in model.parameters():
        torch.nn.init.uniform_(weights, -0.1, 0.1)
    optimizer = torch.optim.SGD(model.parameters(), lr=1)

    def train() -> None:
        state = None
        for step in range(int(steps)):
            window = text[step * unroll : (step + 1) * unroll + 1]
            y, (h, c) = lstm(embedding(window[:-1]), state)
            state = (h.detach(), c.detach())
            loss = functional.cross_entropy(output(y.reshape(-1, units)), window[1:].reshape(-1), reduction="sum")
            optimizer.zero_grad()
            (loss / streams).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 5)
            optimizer.step()

    return train


CASES: dict[str, Callable[..., Training]] = {case.__name__: case for case in (linear, deep, svm, lm)}

if __name__ == "__main__":
    torch.manual_seed(0)
    training = CASES[sys.argv[1]](*sys.argv[2:])
    began = time.perf_counter()
    training()
    print(time.perf_counter() - began)
