"""A kernel's SASS, from NVIDIA's disassembler."""

import os
import re
import shutil
import subprocess
import sys
import tempfile


def _find_disassemblers(toolkit: str) -> list[str]:
    wheels = [
        os.path.join(folder, "nvidia", package, "bin")
        for folder in sys.path
        if isinstance(folder, str) and folder
        for package in ("cu13", "cuda_nvdisasm")
    ]
    folders = [*([os.path.join(toolkit, "bin")] if toolkit else []), *wheels, None]
    found = (shutil.which("nvdisasm", path=folder) for folder in folders)
    return list(dict.fromkeys(filter(None, found)))


def _section_of(listing: str, symbol: str) -> str:
    start = re.search(rf"^\s*\.section\s+\.text\.{re.escape(symbol)},", listing, re.MULTILINE)
    if start is None:
        raise RuntimeError(f"nvdisasm's listing has no code for {symbol}")
    return listing[start.start() :].partition("\n//------")[0].strip("\n") + "\n"


def disassemble(cubin: bytes, symbol: str, toolkit: str) -> str:
    """`toolkit` is the folder of the CUDA toolkit in use, or empty."""
    problem = "there is none in the CUDA toolkit, among the installed packages or on PATH"
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        # One that is older than the compiler cannot read its cubins.
        for program in _find_disassemblers(toolkit):
            command = [program, "--print-code", file.name]
            result = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if result.returncode == 0:
                return _section_of(result.stdout, symbol)
            problem = f"{program} failed: {result.stderr.strip()}"
    raise RuntimeError(
        f"SASS needs NVIDIA's nvdisasm, and {problem}. Run `pip install nvidia-cuda-nvdisasm`"
    )
