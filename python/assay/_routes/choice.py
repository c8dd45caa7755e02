"""Reads the options of `--backend torch` and `--backend executorch` that lead to a route."""

from __future__ import annotations

from dataclasses import replace

import torch

from .._bridge.hosting import HostError
from .moved import MovedRoute, must_move_tensors
from .route import Route

ACCELERATOR_WORKERS = 4


def count_in(options: dict[str, str], key: str, default: int) -> int:
    if key in options and not (options[key].isdecimal() and 0 < int(options[key]) < 2**31):
        raise HostError(f"{key} must be a positive integer, not '{options[key]}'")
    return int(options.get(key, default))


def refuse_others(options: dict[str, str], backend: str, own: list[str]) -> None:
    known = sorted([*own, "import", "threads", "workers"])
    if unknown := sorted(options.keys() - {*known, "exporter"}):
        raise HostError(f"unknown option '{unknown[0]}': {backend} takes {', '.join(known)}")


def route_for(options: dict[str, str]) -> Route | None:
    """None for a device that the adapter can serve, or refuse."""
    device = options.get("device", "cpu")
    route: Route
    # Each of the first two takes seconds to import.
    if "exporter" in options:
        from .exported import ExportedRoute

        refuse_others(options, "executorch", ["delegate"])
        route = ExportedRoute(options.get("delegate", ""))
    elif "compile" in options:
        from .compiled import CompiledRoute

        refuse_others(options, "torch", ["compile", "device"])
        route = CompiledRoute(options["compile"])
        if device != "cpu":
            route = MovedRoute(device, route)
    elif must_move_tensors(device):
        refuse_others(options, "torch", ["compile", "device"])
        route = MovedRoute(device)
    else:
        return None
    workers = count_in(options, "workers", 0 if device == "cpu" else ACCELERATOR_WORKERS)
    route.declaration = replace(route.declaration, max_workers=workers)
    torch.set_num_threads(count_in(options, "threads", torch.get_num_threads()))
    return route
