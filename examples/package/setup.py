"""Compiles the kernels while the wheel is built, and puts them into it as one file."""

from pathlib import Path

import hotjit
from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

TARGETS = ["sm_80", "sm_90", "compute_90"]
TYPES = ["float", "double"]


class BuildWithKernels(build_py):
    def run(self) -> None:
        super().run()
        package = Path(self.build_lib, "clamp_kernels")
        module = hotjit.load(package / "kernels.cu", arch=TARGETS)
        for name in TYPES:
            module[f"clamp<{name}>"]
        hotjit.save_module(module, package / "kernels.hotjit")


class WithMachineCode(Distribution):
    """Gives the wheel a platform's tag."""

    def has_ext_modules(self) -> bool:
        return True


setup(cmdclass={"build_py": BuildWithKernels}, distclass=WithMachineCode)
