"""A matrix's stored form: a dict of NumPy arrays and built-in types, with a version."""

from __future__ import annotations

import warnings
from typing import Any

from slant._device import Device
from slant._options import Options
from slant._sources import Listing, Order
from slant._storage import Storage

VERSION = 1


def require_known_version(state: dict[str, Any]) -> None:
    if state["version"] != VERSION:
        raise ValueError(
            f"this Matrix was pickled in version {state['version']} of the format, and this slant "
            f"reads version {VERSION}; load it with a later slant"
        )


def state_of(storage: Storage) -> dict[str, Any]:
    listing, device, order = storage.listing(), storage.device, storage.source_order
    return {
        "version": VERSION,
        "shape": listing.shape,
        "data": listing.values,
        "indices": listing.columns,
        "indptr": listing.rows,
        "gpu": device.index if device.kind == "cuda" else None,
        "options": storage.options._asdict(),
        "source_order": None if order is None else dict(vars(order)),
    }


def storage_from(state: dict[str, Any]) -> Storage:
    listing = Listing(state["shape"], state["data"], state["indices"], state["indptr"])
    storage = Storage.of(_device_for(state["gpu"]), listing, Options(**state["options"]), None)
    if state["source_order"] is not None:
        storage.source_order = Order(**state["source_order"])
    return storage


def _device_for(gpu: int | None) -> Device:
    if gpu is None:
        return Device.cpu()
    if gpu < Device.cuda_count():
        return Device.cuda(gpu)
    message = f"this Matrix was pickled on cuda:{gpu}, which is not here, so it is now on the CPU"
    warnings.warn(message, RuntimeWarning, stacklevel=4)
    return Device.cpu()
