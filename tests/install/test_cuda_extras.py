"""How installers resolve the CUDA extras beside torch, against a small model of the real index."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

PIECES = {
    "nvrtc": "nvidia-cuda-nvrtc",
    "cudart": "nvidia-cuda-runtime",
    "crt": "nvidia-cuda-crt",
    "cccl": "nvidia-cuda-cccl",
    "nvvm": "nvidia-nvvm",
    "nvjitlink": "nvidia-nvjitlink",
}
PIECES_OF_12 = [f"nvidia-cuda-{name}-cu12" for name in ("nvrtc", "runtime", "nvcc", "cccl")]
PIECES_OF_12 += ["nvidia-nvjitlink-cu12"]


def publish(folder, name, version, *lines):
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *lines]
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{stem}.dist-info/METADATA", "\n".join(metadata))
        archive.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """As on the real one, the newest torch pins a toolkit that is not the newest."""
    folder = tmp_path_factory.mktemp("index")
    for release in ("13.2", "13.5", "14.0"):
        lines = []
        for extra, piece in PIECES.items():
            publish(folder, piece, release)
            lines.append(f"Provides-Extra: {extra}")
            lines.append(f"Requires-Dist: {piece}=={release}.*; extra == '{extra}'")
        publish(folder, "cuda-toolkit", release, *lines)
    for piece in PIECES_OF_12:
        for release in ("12.8", "12.9"):
            publish(folder, piece, release)
    publish(folder, "torch", "2.10", "Requires-Dist: nvidia-cuda-nvrtc-cu12==12.8")
    publish(folder, "torch", "2.16", "Requires-Dist: cuda-toolkit[nvrtc,cudart]==13.2")
    return folder


@pytest.mark.parametrize(
    ("installer", "extra", "others", "pieces", "release"),
    [
        ("pip", "cu13", [], PIECES.values(), "13.5"),
        ("pip", "cu13", ["torch"], PIECES.values(), "13.2"),
        ("uv", "cu13", ["torch"], PIECES.values(), "13.2"),
        ("uv", "cu128", ["torch==2.10"], PIECES_OF_12, "12.8"),
    ],
)
def test_an_extra_gives_the_toolkit_that_torch_asks_for(
    wheel, index, tmp_path, installer, extra, others, pieces, release
):
    command = [sys.executable, "-m", "pip", "install", "--ignore-installed"]
    if installer == "uv":
        command = [Path(sys.executable).with_name("uv"), "pip", "install", "--target", tmp_path]
    command += ["--dry-run", "--no-index", "--find-links", index, f"{wheel}[{extra}]", *others]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    plan = result.stdout.partition("Would install")[2] + result.stderr
    chosen = dict(re.findall(r"(nvidia-[\w-]+?)(?:-|==)(\d+\.\d+)", plan))
    assert chosen == dict.fromkeys(pieces, release)
