"""Check that PyTorch agrees with evenness on a tied language model and on averaged weights.

Usage: python bench/interop_lm.py [EVENNESS]
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

UNITS = 12
AVERAGE = 3
STEPS = 6
TOLERANCE = 1e-5


def load(path: Path) -> nn.ModuleDict:
    weights = load_file(path)
    tokens = len(weights["output.bias"])
    model = nn.ModuleDict({"embedding": nn.Embedding(tokens, UNITS), "lstm": nn.LSTM(UNITS, UNITS, 2), "output": nn.Linear(UNITS, tokens)})
    model["output"].weight = model["embedding"].weight
    model.load_state_dict(weights)
    return model


def perplexity(path: Path, text: str) -> float:
    with safe_open(path, "pt") as f:
        vocabulary = json.loads(f.metadata()["vocabulary"])
    ids = torch.tensor([vocabulary.index(token) for token in ["<eos>", *text.replace("\n", " <eos> ").split()]])
    model = load(path)
    y, _ = model["lstm"](model["embedding"](ids[:-1]))
    return float(nn.functional.cross_entropy(model["output"](y), ids[1:]).exp().item())


def running_mean(mean: Tensor, weights: Tensor, count: Tensor) -> Tensor:
    return mean + (weights - mean) / min(int(count) + 1, AVERAGE)


def main() -> int:
    program = str(Path(sys.argv[1]).resolve()) if len(sys.argv) > 1 else "evenness"
    rng = random.Random(0)
    text = "".join(" ".join(rng.choices("abcdefg", k=5)) + "\n" for _ in range(200))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "text.txt").write_text(text)

        def run(command: str) -> bytes:
            return subprocess.run([program, *command.split()], cwd=folder, check=True, capture_output=True).stdout

        def train(steps: int, average: int) -> Path:
            run(f"lm train text.txt -o model --preset ptb-tied --hidden {UNITS} --unroll 5 --steps {steps} --average {average}")
            return folder / "model"

        theirs = torch.optim.swa_utils.AveragedModel(load(train(1, 0)), avg_fn=running_mean)
        for steps in range(1, STEPS + 1):
            theirs.update_parameters(load(train(steps, 0)))
        ours = load(train(STEPS, AVERAGE))
        gap = max((a - b).abs().max().item() for a, b in zip(ours.parameters(), theirs.parameters(), strict=True))
        error = abs(json.loads(run("lm eval text.txt --model model --json"))["perplexity"] / perplexity(folder / "model", text) - 1)
    print(f"averaged weights within {gap:.1e}, perplexity within {error:.1e}")
    return 0 if max(gap, error) < TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
