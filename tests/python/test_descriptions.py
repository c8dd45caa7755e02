"""A description that cannot be judged is an error that names the cause."""

import contextlib
import random
import re

import pytest
import torch
from trying import check, python, softmax

import assay
from assay import Dim, T
from assay._formulas import Formula, axes_of


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("no sizes have M > N and N > M", lambda: {"where": ["M > N", "N > M"]}),
        ("no sizes have N > 9", lambda: {"where": ["N > 9"], "dims": {"N": [4, 8]}}),
        (
            "no size satisfies Dim(min=9, max=15",
            lambda: {"dims": {"N": Dim(min=9, max=15, multiple_of=8)}},
        ),
        ("unknown dimension 'NN'; did you mean 'N'", lambda: {"dims": {"NN": 4}}),
        ("`where`: unknown dimension 'G'", lambda: {"where": ["N % G == 0"]}),
        ("unknown dimension 'V'", lambda: {"args": {"x": T("M", below="V")}}),
        ("`grad`: unknown tensor 'y'", lambda: {"grad": ["y"]}),
        ("`mutates`: unknown tensor 'y'", lambda: {"mutates": ["y"]}),
        ("`batch_invariant`: unknown dimension 'B'", lambda: {"batch_invariant": "B"}),
        ("unknown keyword 'dtype'; did you mean 'dtypes'", lambda: {"dtype": torch.half}),
        (
            "unknown layout 'contigous'; did you mean",
            lambda: {"args": {"x": T("M", layout="contigous")}},
        ),
        ("unknown level 'quick'", lambda: {"level": "quick"}),
        ("must be a dtype such as torch.float32, not 'half'", lambda: {"dtypes": ["half"]}),
        ("cannot read 'N / 2'", lambda: {"where": ["N / 2"]}),
        ("an axis with spaces needs parentheses", lambda: {"args": {"x": T("M N // 2")}}),
        ("two numbers in order", lambda: {"args": {"x": T("M", values=(2, 1))}}),
        ("needs a tensor", lambda: {"args": {"x": 3}}),
        ("no value to choose", lambda: {"args": {"x": T("M"), "eps": []}}),
        ("must be one T", lambda: {"args": {"x": (T("M"), T("N"))}}),
        ("has no gradient", lambda: {"dtypes": [torch.int32], "grad": ["x"]}),
        ("too large", lambda: {"dims": {"M": 2**20, "N": 2**20}}),
        ("cannot use the device 'tpu'", lambda: {"device": "tpu"}),
        ("seed must be", lambda: {"seed": -1}),
        ("give either `reference`", lambda: {"op": "aten::exp"}),
        ("`args` needs `reference`", lambda: {"op": "aten::exp", "reference": None}),
        ("unknown overload 'add'", lambda: {"op": "aten::add", "reference": None, "args": None}),
    ],
)
def test_a_bad_description(text, description):
    with pytest.raises(assay.Error, match=re.escape(text)):
        check(softmax, **description())


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("zeros would pass every case", lambda x: (x + 1e9) - 1e9),
        ("zeros would pass every case", lambda x: x * 0),
        ("the reference is not finite on any case", lambda x: (-1 - x.abs()).log()),
        ("the reference raised RuntimeError: mat1 and mat2", lambda x: x @ x),
        ("the reference raised ZeroDivisionError", lambda x: x * (1 / (x.shape[1] < 100))),
        ("draws random numbers", lambda x: x + torch.rand_like(x)),
        ("with PyTorch's operators", lambda x: torch.tensor(x.tolist())),
        ("returns no tensor", lambda x: None),
        ("cannot be started from inside", lambda x: check(softmax)),
    ],
)
def test_a_bad_reference_does_not_pass_even_as_its_own_kernel(text, reference):
    with pytest.raises(assay.Error, match=re.escape(text)):
        check(reference, reference)


def formula(chooser, depth):
    if depth == 0:
        return chooser.choice(["M", "N", "2", "3", "-5"])
    left, right = formula(chooser, depth - 1), formula(chooser, depth - 1)
    symbol = chooser.choice(["+", "-", "*", "//", "%", "&", "min", "max"])
    return f"{symbol}({left}, {right})" if symbol.isalpha() else f"({left} {symbol} {right})"


@pytest.mark.parametrize("seed", range(25))
def test_the_harness_reads_a_relation_as_python_does(seed):
    chooser = random.Random(seed)
    text = f"{formula(chooser, 2)} {chooser.choice(['<', '==', '>='])} {formula(chooser, 1)}"
    relation, sizes = Formula(text, "a test"), range(1, 7)
    allowed = {(m, n) for m in sizes for n in sizes if relation.holds_at({"M": m, "N": n})}
    seen = set()

    def kernel(x):
        seen.add(tuple(x.shape))
        return x + x

    refusal = contextlib.nullcontext() if allowed else pytest.raises(assay.Error, match="no shape")
    with refusal:
        check(kernel, lambda x: 2 * x, dims={"M": Dim(max=6), "N": Dim(max=6)}, where=[text])
    assert seen <= allowed
    assert bool(seen) == bool(allowed)


def test_any_text_is_a_shape_or_an_error():
    chooser = random.Random(0)
    pieces = [*"MN019 ,()[]+-*/%&<=!.'\\\0\né", "**", "min", "in", "not", "if", "__import__"]
    read = 0
    for _ in range(20000):
        with contextlib.suppress(assay.Error):
            text = "".join(chooser.choices(pieces, k=chooser.randrange(9)))
            read += all(axis.words for axis in axes_of(text, "a test"))
    assert 1000 < read < 19000


def test_the_package_imports_without_pytorch(tmp_path):
    program = (
        "import sys; sys.modules['torch'] = None; import assay;"
        "assay.Kernel(print, print, args={'x': assay.T('M')});"
        "print(assay.run('cpu', op='aten::exp', level='smoke').summary['passed'] > 0)"
    )
    assert python(tmp_path, "-c", program).stdout == "True\n"
