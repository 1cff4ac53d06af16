"""A method's state as bytes, with no pickle: a JSON outline, and its tensors as NumPy arrays."""

import io
import json
from typing import Any

import numpy as np
import torch


def to_bytes(state: dict[str, Any]) -> bytes:
    arrays: list[np.ndarray] = []

    def outline(node: Any) -> Any:
        match node:
            case torch.Tensor():
                arrays.append(node.numpy(force=True))
                return {"tensor": len(arrays) - 1}
            case dict():
                return {"dict": [[outline(key), outline(value)] for key, value in node.items()]}
            case tuple():
                return {"tuple": [*map(outline, node)]}
            case list():
                return [*map(outline, node)]
        return node

    text, buffer = json.dumps(outline(state)), io.BytesIO()
    np.savez(buffer, *arrays, outline=np.frombuffer(text.encode(), np.uint8))
    return buffer.getvalue()


def from_bytes(data: bytes) -> dict[str, Any]:
    def filled(node: dict[str, Any]) -> Any:
        match node:
            case {"tensor": index}:
                # Cloned into torch's own aligned memory, since BLAS may round differently elsewhere.
                return torch.from_numpy(archive[f"arr_{index}"]).clone()
            case {"tuple": items}:
                return tuple(items)
        return dict(node["dict"])

    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        return dict(json.loads(archive["outline"].tobytes(), object_hook=filled))
