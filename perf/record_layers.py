"""Records layers of the sizes that real models have, for `assay bench --trace`.

    $ASSAY_PYTHON perf/record_layers.py FOLDER

Each trace is one forward and backward pass in float32, and is written to FOLDER/NAME.json.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn


def transformer() -> tuple[nn.Module, Tensor]:
    """A block of BERT-base or GPT-2 small, on 4 sequences of 128 tokens."""
    block = nn.TransformerEncoderLayer(
        768, nhead=12, dim_feedforward=3072, dropout=0.0, activation="gelu", batch_first=True
    )
    return block, torch.randn(4, 128, 768)


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def convnet() -> tuple[nn.Module, Tensor]:
    """The stem of ResNet-18 and a convolution of each of its stages, on 4 images of 224 x 224."""
    layers = nn.Sequential(
        convolution(3, 64, 7, stride=2),
        nn.MaxPool2d(3, stride=2, padding=1),
        convolution(64, 64, 3),
        convolution(64, 128, 3, stride=2),
        convolution(128, 256, 3, stride=2),
        convolution(256, 512, 3, stride=2),
    )
    return layers, torch.randn(4, 3, 224, 224)


MODELS: dict[str, Callable[[], tuple[nn.Module, Tensor]]] = {
    "transformer": transformer,
    "convnet": convnet,
}


def main() -> None:
    if len(sys.argv[1:]) != 1:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, make in MODELS.items():
        model, inputs = make()
        with torch.profiler.profile(record_shapes=True) as profile:
            model(inputs).sum().backward()
        profile.export_chrome_trace(str(folder / f"{name}.json"))


if __name__ == "__main__":
    main()
