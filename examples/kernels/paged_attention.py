"""One step of decoding from a paged cache, in which G heads of keys serve H heads of queries."""

from __future__ import annotations

import torch
from tiles import DTYPES, tiles
from torch import Tensor

import assay
from assay import Dim, T

FAULTS = ["reads_one_past_the_length", "heads_interleaved", "pages_taken_in_order"]


def reference(q: Tensor, keys: Tensor, values: Tensor, pages: Tensor, lengths: Tensor) -> Tensor:
    group = q.shape[1] // keys.shape[2]
    k, v = (each[pages].flatten(1, 2).repeat_interleave(group, 2) for each in (keys, values))
    scores = torch.einsum("bhd,bshd->bhs", q.float(), k.float()) / q.shape[2] ** 0.5
    is_past = torch.arange(k.shape[1], device=q.device) >= lengths[:, None, None]
    weights = scores.masked_fill(is_past, -torch.inf).softmax(-1).to(v.dtype)
    return torch.einsum("bhs,bshd->bhd", weights, v)


def described(fault: str = "") -> assay.Kernel:
    def attend(q: Tensor, keys: Tensor, values: Tensor, pages: Tensor, lengths: Tensor) -> Tensor:
        heads, (_, page, key_heads, width) = q.shape[1], keys.shape
        head = torch.arange(heads, device=q.device)
        shared = head % key_heads if fault == "heads_interleaved" else head // (heads // key_heads)
        pages = pages.sort().values if fault == "pages_taken_in_order" else pages
        lengths = lengths + (fault == "reads_one_past_the_length")
        partial, normalisers = [], []
        for part in tiles(pages.shape[1], least=2):
            k, v = (it[pages[:, part]].flatten(1, 2)[:, :, shared].float() for it in (keys, values))
            scores = (k * q[:, None].float()).sum(-1) * width**-0.5
            places = torch.arange(part.start * page, part.stop * page, device=q.device)
            scores.masked_fill_((places >= lengths[:, None])[..., None], -torch.inf)
            normalisers.append(scores.logsumexp(1))
            partial.append((scores.softmax(1).nan_to_num()[..., None] * v).sum(1))
        shares = torch.stack(normalisers).softmax(0)
        return (shares[..., None] * torch.stack(partial)).sum(0).to(q.dtype)

    return assay.Kernel(
        attend,
        reference=reference,
        args={
            "q": T("B H D"),
            "keys": T("C P G D"),
            "values": T("C P G D"),
            "pages": T("B N", dtype=torch.int32, below="C"),
            "lengths": T("B", dtype=torch.int32, values=(1, "N * P")),
        },
        dims={"P": 16, "D": [32, 128], "H": Dim(max=64)},
        where=["H % G == 0"],
        dtypes=DTYPES,
    )


paged_attention = described()
