"""Check that PyTorch, NumPy and FAISS agree with evenness on a saved metric.

Usage: python bench/interop.py [EVENNESS]

It fits a linear metric for each kind of output, and a deep one, to generated data, and fails unless all
three give the embeddings and the neighbours that the command does.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import faiss
import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file as load_arrays
from safetensors.torch import load_file as load_tensors

K = 10
TOLERANCE = 1e-5

# The check may choose bins or a hidden layer, unless these flags say otherwise.
MODELS = ("--hidden 0 --loss nca", "--hidden 0 --loss pair", "--hidden 0 --loss softmax", "--hidden 32 --bins 0")


def is_normalized(model: Path) -> bool:
    with safe_open(model, "np") as f:
        return bool(json.loads(f.metadata()["normalize"]))


class DeepMetric(torch.nn.Module):  # type: ignore[misc, unused-ignore]  # untyped without PyTorch
    """The twin of a model from fit --hidden."""

    def __init__(self, features: int, hidden: int, components: int) -> None:
        super().__init__()
        self.direct = torch.nn.Linear(features, components, bias=False)
        self.hidden = torch.nn.Linear(features, hidden)
        self.output = torch.nn.Linear(hidden, components, bias=False)
        self.bias = torch.nn.Parameter(torch.zeros(components))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.direct(x) + self.output(self.hidden(x).relu()) + self.bias


def embed_with_torch(model: Path, x: NDArray[np.float32]) -> NDArray[np.float32]:
    tensors = load_tensors(model)
    layer: torch.nn.Module
    if "weight" in tensors:
        m, d = tensors["weight"].shape
        layer = torch.nn.Linear(d, m)
    else:
        h, d = tensors["hidden.weight"].shape
        layer = DeepMetric(d, h, len(tensors["bias"]))
    if missing := layer.load_state_dict(tensors, strict=False).missing_keys:
        raise KeyError(missing)
    z = layer(torch.from_numpy(x))
    if is_normalized(model):
        z = torch.nn.functional.normalize(z, dim=1)
    return np.asarray(z.detach().numpy(), dtype=np.float32)


def embed_with_numpy(model: Path, x: NDArray[np.float32]) -> NDArray[np.float32]:
    arrays = load_arrays(model)
    if "weight" in arrays:
        z = x @ arrays["weight"].T + arrays["bias"]
    else:
        hidden = np.maximum(x @ arrays["hidden.weight"].T + arrays["hidden.bias"], 0)
        z = x @ arrays["direct.weight"].T + hidden @ arrays["output.weight"].T + arrays["bias"]
    if is_normalized(model):
        z /= np.linalg.norm(z, axis=1, keepdims=True)
    return np.asarray(z, dtype=np.float32)


def check(program: str, folder: Path, flags: str) -> bool:
    def run(command: str) -> bytes:
        return subprocess.run([program, *command.split()], cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    run(f"fit gallery.npy --labels labels.npy -o metric.safetensors --components 16 --steps 100 {flags}")
    for name in ("gallery", "queries"):
        run(f"embed {name}.npy --model metric.safetensors -o {name}.z.npy")
    model, x, z = folder / "metric.safetensors", np.load(folder / "queries.npy"), np.load(folder / "queries.z.npy")
    errors = [float(np.abs(embed(model, x) - z).max()) for embed in (embed_with_torch, embed_with_numpy)]

    gallery = np.load(folder / "gallery.z.npy")
    index = faiss.IndexFlatL2(z.shape[1])
    index.add(gallery)
    _, theirs = index.search(z, K)
    answers = json.loads(run(f"search queries.npy --model metric.safetensors --gallery gallery.npy -k {K} --json"))["results"]
    ours = np.array([[hit["index"] for hit in answer["neighbours"]] for answer in answers])
    # Rounding in FAISS may swap two rows whose distances all but tie, and nothing else.
    gap = float(np.abs(((gallery[ours] - z[:, None]) ** 2).sum(2) - ((gallery[theirs] - z[:, None]) ** 2).sum(2)).max())

    print(f"{flags}: PyTorch within {errors[0]:.1e}, NumPy within {errors[1]:.1e}, FAISS same in {(ours == theirs).sum()} of {ours.size}")
    return max(*errors, gap) < TOLERANCE


def main() -> int:
    program = str(Path(sys.argv[1]).resolve()) if len(sys.argv) > 1 else "evenness"
    random = np.random.default_rng(0)
    labels = random.integers(0, 12, 2200)
    x = (3 + 0.5 * random.standard_normal((12, 64))[labels] + random.standard_normal((2200, 64))).astype(np.float32)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "gallery.npy", x[:2000])
        np.save(folder / "labels.npy", labels[:2000])
        np.save(folder / "queries.npy", x[2000:])
        agreed = [check(program, folder, flags) for flags in MODELS]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
