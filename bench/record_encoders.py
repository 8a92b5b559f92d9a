"""Writes the tiny random models on which package transformer is tested, with what the reference makes of them.

    python bench/record_encoders.py dml/transformer/testdata

Each model's folder gains expected.safetensors. That has the unit-length embeddings of the inputs, and for a random
gradient of the pooled vectors, "upstream", the gradient of each weight under "grad.". The inputs are texts.json, or
the images. minilm.json has the start of all-MiniLM-L6-v2's embeddings of the same texts.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file
from sentence_transformers import SentenceTransformer, models
from torch import Tensor, nn

WORDS = "a the is my card lost late pin new old sofa couch red blue query passage money back where how".split()
LETTERS = "abcdefghijklmnopqrstuvwxyz"
TEXTS = ["my card is late", "", " Where is my NEW sofa, José? ", "a <pad> [SEP] 中", "the red couch is lost. " * 40]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def randomize(model: nn.Module) -> None:
    """Gives every weight a value that matters. The usual start has zeros and ones, which would hide mistakes."""
    with torch.no_grad():
        for name, weight in model.named_parameters():
            is_gain = "norm" in name.lower() and name.endswith("weight")
            weight.copy_(is_gain + 0.25 * torch.randn_like(weight))


def record(folder: Path, model: nn.Module, pooled: Tensor) -> None:
    upstream = torch.randn_like(pooled)
    pooled.backward(upstream)
    tensors = {"embeddings": nn.functional.normalize(pooled), "upstream": upstream}
    tensors |= {f"grad.{name}": weight.grad for name, weight in model.named_parameters() if weight.grad is not None}
    save_file({name: t.detach().float().contiguous() for name, t in tensors.items()}, folder / "expected.safetensors")


def text_model(folder: Path, kind: str) -> None:
    folder.mkdir(exist_ok=True)
    is_bert = kind == "bert"
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"] if is_bert else ["<s>", "<pad>", "</s>", "[UNK]", "<mask>"]
    vocabulary = list(dict.fromkeys([*special, *WORDS, *LETTERS, *(f"##{c}" for c in LETTERS), *"0123456789.,:?"]))
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    tokenizer = transformers.BertTokenizerFast if is_bert else transformers.MPNetTokenizerFast
    tokenizer(str(folder / "vocab.txt")).save_pretrained(folder)
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(vocabulary), intermediate_size=24, max_position_embeddings=152, **SIZES)
    network = transformers.AutoModel.from_config(config)
    randomize(network)
    network.save_pretrained(folder)
    words = models.Transformer(str(folder), max_seq_length=48 if is_bert else 150)
    model = SentenceTransformer(modules=[words, models.Pooling(16, "mean" if is_bert else "cls")])
    model.save(str(folder), create_model_card=False)
    for name in ("vocab.txt", "special_tokens_map.json"):
        (folder / name).unlink()
    model = SentenceTransformer(str(folder)).double().eval()
    for table in model.modules():
        if isinstance(table, nn.Embedding):
            table.padding_idx = None  # which would hide the true gradient of a padding token that is typed in a text
    record(folder, model[0].auto_model, model(model.tokenize(TEXTS))["sentence_embedding"])


def image_model(folder: Path, kind: str, images: list[Image.Image]) -> None:
    if kind == "vit":
        config = transformers.ViTConfig(image_size=12, patch_size=4, intermediate_size=24, **SIZES)
        network = transformers.ViTForImageClassification(config)
        prepare = transformers.ViTImageProcessor(size=12)
    else:
        network = transformers.Dinov2Model(transformers.Dinov2Config(image_size=28, patch_size=4, mlp_ratio=2, **SIZES))
        prepare = transformers.BitImageProcessor(size={"shortest_edge": 15}, crop_size={"height": 12, "width": 12})
    randomize(network)
    network.to(torch.bfloat16 if kind == "vit" else torch.float16).save_pretrained(folder)
    prepare.save_pretrained(folder)
    model = network.base_model.double().eval()
    record(folder, model, model(prepare(images, return_tensors="pt")["pixel_values"].double()).last_hidden_state[:, 0])


def main(out: Path) -> None:
    torch.manual_seed(0)
    out.mkdir(exist_ok=True)
    (out / "texts.json").write_text(json.dumps(TEXTS))
    for kind in ("bert", "mpnet"):
        text_model(out / kind, kind)
    rng = np.random.default_rng(0)
    images = [Image.fromarray(rng.integers(0, 256, (*shape, 3), dtype=np.uint8)) for shape in ((20, 31), (9, 7))]
    for i, image in enumerate(images):
        image.save(out / f"image{i}.png")
    for kind in ("vit", "dinov2"):
        image_model(out / kind, kind, images)
    real = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(TEXTS, normalize_embeddings=True)
    (out / "minilm.json").write_text(json.dumps(real[:, :32].astype(float).round(6).tolist()))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
