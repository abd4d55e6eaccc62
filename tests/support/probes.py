"""The small CUDA sources in tests/recorded/probes/, each of which nvcc accepts.

A line `//// name [flags] [fallback]` starts one, where the last word says that NVRTC cannot build
it. If it defines no `run`, it gets one that launches its kernel `k`.
"""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "recorded/probes"
RUN = "void run(float* x, int n) { k<<<1, 32>>>(x); }\n"


@dataclass
class Probe:
    name: str
    flags: list
    falls_back: bool
    text: str


def read(path):
    for block in ("\n" + path.read_text()).split("\n//// ")[1:]:
        title, text = block.split("\n", 1)
        name, *words = title.split()
        flags = [word for word in words if word.startswith("-")]
        text += "\n" if "void run(" in text else "\n" + RUN
        yield Probe(name, flags, "fallback" in words, text)


def read_all():
    return [probe for path in sorted(FOLDER.glob("*.probes")) for probe in read(path)]
