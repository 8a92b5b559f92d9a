"""The peers' side of the suite "encoder": sentence-transformers on PyTorch, and ONNX Runtime.

Each line of standard input is a request in JSON, and each answer is a number of seconds.
"""

import functools
import json
import sys
import tempfile
import time
from collections.abc import Callable

import onnxruntime
import torch
from PIL import Image, ImageOps
from sentence_transformers import SentenceTransformer
from torch import Tensor
from transformers import AutoImageProcessor, AutoModel

Embed = Callable[[list[str]], object]


class Embedding(torch.nn.Module):  # type: ignore[misc]  # PyTorch is not installed where mypy runs.
    """A sentence-transformers model with the plain arguments that exporting needs."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.inner = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        embeddings: Tensor = self.inner({"input_ids": input_ids, "attention_mask": attention_mask})["sentence_embedding"]
        return embeddings


def with_onnx(model: SentenceTransformer) -> Embed:
    names = ["input_ids", "attention_mask"]
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    sample = model.tokenize(["one", "one and two"])
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/model.onnx"
        free = {name: {0: "texts", 1: "tokens"} for name in names}
        arguments = tuple(sample[name] for name in names)
        torch.onnx.export(Embedding(model).eval(), arguments, path, input_names=names, dynamic_axes=free, dynamo=False)
        session = onnxruntime.InferenceSession(path, settings)

    def embed(texts: list[str]) -> None:
        ordered = sorted(texts, key=len)  # which keeps the padding short
        for first in range(0, len(ordered), 32):
            tokens = model.tokenize(ordered[first : first + 32])
            session.run(None, {name: tokens[name].numpy() for name in names})

    return embed


def for_images(name: str) -> Embed:
    prepare, model = AutoImageProcessor.from_pretrained(name, use_fast=False), AutoModel.from_pretrained(name).eval()

    def embed(paths: list[str]) -> None:
        for first in range(0, len(paths), 16):
            photos = [ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths[first : first + 16]]
            with torch.inference_mode():
                model(**prepare(photos, return_tensors="pt"))

    return embed


def for_training(model: SentenceTransformer) -> Embed:
    """Returns a step of AdamW. Its loss is a trivial one, since any loss takes little of a step."""
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=5e-5)

    def step(texts: list[str]) -> None:
        optimizer.zero_grad()
        model(model.tokenize(texts))["sentence_embedding"].sum().backward()
        optimizer.step()

    return step


@functools.cache
def engine(case: str, name: str) -> Embed:
    if case == "images":
        return for_images(name)
    model = SentenceTransformer(name, device="cpu")
    if case == "step":
        return for_training(model)
    embed: Embed = with_onnx(model) if case == "onnx" else model.encode
    return embed


def answer(case: str, name: str, batches: list[list[str]]) -> float:
    """Returns the mean time of a batch, after a short one to warm up."""
    embed = engine(case, name)
    embed(batches[0][:8])
    began = time.perf_counter()
    for batch in batches:
        embed(batch)
    return (time.perf_counter() - began) / len(batches)


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        torch.set_num_threads(request["threads"])
        print(answer(request["case"], *request["args"]), flush=True)
