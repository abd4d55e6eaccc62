"""Tensors with no data, for the code that chooses an instantiation, a variant and a launch."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

# A dtype, a device and a shape, as hotjit spells them.
Description = tuple[str, str, tuple[Any, ...]]

_METADATA = frozenset(
    {"shape", "dtype", "device", "ndim", "size", "itemsize", "nbytes"}
    | {"dim", "numel", "nelement", "stride", "is_contiguous", "element_size", "is_cuda"}
)


class Placeholder:
    """It has the shape and the like of a library's tensor, and nothing else of it."""

    def __init__(self, tensor: Any, description: Description) -> None:
        self._tensor = tensor
        self.hotjit_description = description

    def __getattr__(self, name: str) -> Any:
        if name not in _METADATA:
            raise AttributeError(f"a tensor has no '{name}' here, since it has no data")
        return getattr(self._tensor, name)

    def __len__(self) -> int:
        return len(self._tensor)


class NotedArguments(Mapping[str, Any]):
    """The dict that `launch` or `key` gets. It adds the names that are looked up to `read`."""

    def __init__(self, arguments: Mapping[str, Any], read: set[str]) -> None:
        self._arguments = arguments
        self._read = read

    def __getitem__(self, name: str) -> Any:
        self._read.add(name)
        return self._arguments[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arguments)

    def __len__(self) -> int:
        return len(self._arguments)
