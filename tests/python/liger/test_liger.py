"""Each finding in Liger-Kernel, and the same fault in plain Python. `ci/full liger` runs these."""

import kernels
import pytest
import torch

import assay


def findings_of(kernel, **changes):
    with pytest.raises(assay.Findings) as raised:
        kernel.check(**changes)
    return raised.value.report.findings


@pytest.mark.parametrize("name", ["rms_norm", "layer_norm", "rope"])
def test_a_kernel_passes(name):
    assert getattr(kernels, name).check()


def test_softmax_gives_nan_after_a_whole_block_of_minus_infinity():
    (finding,) = findings_of(kernels.softmax, level="smoke")
    assert "is nan" in finding.message
    assert "N > 65536" in finding.message
    row = torch.tensor([[-torch.inf] * 65536 + [0.0]])
    assert kernels.softmax.kernel(row).isnan().all()
    assert kernels.softmax.check(dims={"M": kernels.ROWS, "N": kernels.ONE_BLOCK})


def test_cross_entropy_gives_nan_after_a_whole_block_of_minus_infinity():
    (finding,) = findings_of(kernels.cross_entropy)
    assert "is nan" in finding.message
    assert "`logits` holds an infinity" in finding.message
    row = torch.tensor([[-torch.inf] * 32768 + [0.0]])
    assert torch.nn.functional.cross_entropy(row, torch.tensor([32768])) == 0
    assert kernels.cross_entropy.kernel(row, torch.tensor([32768])).isnan()
    assert kernels.cross_entropy.check(dims={"M": kernels.ROWS, "V": assay.Dim(max=32768)})


def test_the_backward_of_swiglu_overwrites_its_inputs():
    (finding,) = findings_of(kernels.swiglu, level="smoke")
    assert "backward changed its input gate" in finding.message
    gate, up = (torch.ones(1, 1, requires_grad=True) for _ in range(2))
    kernels.swiglu.kernel(gate, up).backward()
    assert gate != 1
    assert kernels.swiglu.check(may_overwrite=["gate", "up"])
