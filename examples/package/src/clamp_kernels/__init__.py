"""An example of a package that carries its compiled kernels."""

from pathlib import Path
from typing import Any

import hotjit

_HERE = Path(__file__).parent
_DLPACK_CPU = 1

module = hotjit.load(_HERE / "kernels.cu", prebuilt=_HERE / "kernels.hotjit")


def clamp(x: Any, low: float, high: float) -> None:
    """Limit a vector's elements in place, on the CPU or on a GPU."""
    module.clamp(x, low, high, on_gpu=x.__dlpack_device__()[0] != _DLPACK_CPU)
