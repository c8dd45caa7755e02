"""Records a step of each named model with PyTorch's profiler: record_models.py FOLDER MODEL..."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Step = Callable[[], None]


class Llama(nn.Module):
    def __init__(self, width: int = 24, heads: int = 3, words: int = 50) -> None:
        super().__init__()
        self.heads = heads
        self.embedding = nn.Embedding(words, width)
        self.scale = nn.Parameter(torch.ones(width))
        self.norm = nn.RMSNorm(width)
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.up = nn.Linear(width, 4 * width, bias=False)
        self.down = nn.Linear(2 * width, width, bias=False)
        self.head = nn.Linear(width, words, bias=False)

    def rotate(self, x: Tensor) -> Any:
        length, width = x.shape[-2:]
        speeds = 1.0 / 10000 ** (torch.arange(0, width, 2).float() / width)
        angles = torch.outer(torch.arange(length).float(), speeds).repeat(1, 2)
        turned = torch.cat((-x[..., width // 2 :], x[..., : width // 2]), dim=-1)
        return (x * angles.cos() + turned * angles.sin()).to(x.dtype)

    def forward(self, tokens: Tensor) -> Any:
        x = self.embedding(tokens)
        normal = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * self.scale
        q, k, v = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in self.qkv(normal).chunk(3, dim=-1)
        )
        q, k = self.rotate(q), self.rotate(k)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + mixed.transpose(1, 2).reshape(x.shape)
        gate, value = self.up(self.norm(x)).chunk(2, dim=-1)
        return self.head(x + self.down(functional.silu(gate) * value))[:, -1]


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(6, 8, batch_first=True)
        self.gru = nn.GRU(8, 8, batch_first=True)
        self.head = nn.Sequential(nn.LayerNorm(8), nn.GELU("tanh"), nn.Dropout(), nn.Linear(8, 5))

    def forward(self, x: Tensor) -> Any:
        return self.head(self.gru(self.lstm(x)[0])[0][:, -1])


def mobilenet() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(3, 8, 3, 2, 1, bias=False), nn.BatchNorm2d(8), nn.Hardswish()),
        *(nn.Conv2d(8, 8, 3, 1, 1, groups=8), nn.GroupNorm(2, 8), nn.ReLU6(inplace=True)),
        *(nn.MaxPool2d(2), nn.Conv2d(8, 12, 1), nn.Upsample(scale_factor=2), nn.AvgPool2d(2)),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(12, 5)),
    )


def training(
    model: nn.Module, inputs: Tensor, kind: Any, dtype: Any = None, **options: Any
) -> Step:
    optimizer = kind(model.parameters(), lr=0.01, **options)
    labels = torch.randint(5, (len(inputs),))

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cpu", dtype=dtype, enabled=dtype is not None):
            loss = functional.cross_entropy(model(inputs), labels)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()

    return step


def generation() -> Step:
    model = Llama().eval()

    def step() -> None:
        tokens = torch.randint(50, (2, 5))
        for _ in range(2):
            scores = model(tokens)
            scores = scores.masked_fill(scores < scores.topk(7).values[:, -1:], -torch.inf)
            best = scores.softmax(-1).argmax(-1)
            scores[torch.arange(2), best] = 0
            scores.gather(1, best[:, None]).div(0.7)[best > 3].sum()
            tokens = torch.cat((tokens, best[:, None]), dim=1)

    without_autograd: Step = torch.inference_mode()(step)
    return without_autograd


def with_unseen_calls() -> Step:
    def negate(x: Tensor) -> Tensor:
        return -x

    custom = torch.library.custom_op("mylib::negate", negate, mutates_args=())
    compiled = torch.compile(torch.sin, backend="aot_eager")

    def step() -> None:
        with torch.profiler.record_function('step "warm"'):
            custom(compiled(torch.ones(3)))

    return step


def tokens() -> Tensor:
    return torch.randint(50, (2, 7))


MODELS: dict[str, Callable[[], Step]] = {
    "llama": lambda: training(Llama(), tokens(), torch.optim.AdamW, foreach=True),
    "autocast": lambda: training(Llama(), tokens(), torch.optim.Adam, torch.bfloat16),
    "generation": generation,
    "mobilenet": lambda: training(mobilenet(), torch.randn(2, 3, 16, 16), torch.optim.RMSprop),
    "recurrent": lambda: training(Recurrent(), torch.randn(3, 4, 6), torch.optim.SGD, momentum=0.9),
    # More parameters than PyTorch lists the members of.
    "deep": lambda: training(
        nn.Sequential(*(nn.Linear(5, 5) for _ in range(20))),
        torch.randn(3, 5),
        torch.optim.AdamW,
        foreach=True,
    ),
    "odd_width": lambda: training(nn.Linear(1237, 5), torch.randn(3, 1237), torch.optim.SGD),
    "unseen": with_unseen_calls,
    "without_shapes": lambda: training(nn.Linear(4, 5), torch.randn(3, 4), torch.optim.SGD),
}

for name in sys.argv[2:]:
    torch.manual_seed(0)
    step = MODELS[name]()
    step()
    with torch.profiler.profile(record_shapes=name != "without_shapes") as profile:
        step()
    profile.export_chrome_trace(str(Path(sys.argv[1]) / f"{name}.json"))
