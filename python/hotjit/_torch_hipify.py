"""Runs torch's own translation of CUDA into HIP, as its loader does on ROCm."""

import tempfile
from pathlib import Path

import torch
from torch.utils.hipify import hipify_python


def _translate(paths: list[str], directory: str, include_paths: list[str]) -> list[str]:
    results = hipify_python.hipify(
        project_directory=directory,
        output_directory=directory,
        header_include_dirs=include_paths,
        extra_files=paths,
        ignores=[str(Path(torch.__file__).parent / "*")],
        show_progress=False,
        is_pytorch_extension=True,
        hipify_extra_files_only=True,
    )
    return [getattr(results.get(path), "hipified_path", None) or path for path in paths]


def hipify(sources: dict[str, list[str]], include_paths: list[str]) -> dict[str, list[str]]:
    """Return the translated sources. Files and their headers get translated twins beside them."""
    translated = {}
    with tempfile.TemporaryDirectory() as directory:
        for argument, items in sources.items():
            if argument == "files":
                paths = [str(Path(item).resolve()) for item in items]
                translated[argument] = _translate(paths, directory, include_paths)
                continue
            suffix = ".cu" if argument == "cuda_sources" else ".cpp"
            paths = [f"{directory}/{argument}{index}{suffix}" for index in range(len(items))]
            for path, text in zip(paths, items, strict=True):
                Path(path).write_text(text)
            paths = _translate(paths, directory, include_paths)
            translated[argument] = [Path(path).read_text() for path in paths]
    return translated
