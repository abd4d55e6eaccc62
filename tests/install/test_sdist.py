import sys
import tarfile
from pathlib import Path

from support import toolkit
from support.docs import ROOT


def test_the_sdist_holds_the_sources_and_configures(tmp_path):
    uv = Path(sys.executable).with_name("uv")
    options = ["--no-build-isolation", "--python", sys.executable, "--out-dir", tmp_path]
    toolkit.run(uv, "build", "--sdist", *options, ROOT)
    (sdist,) = tmp_path.glob("*.tar.gz")
    assert sdist.stat().st_size < 2_000_000
    toolkit.run("tar", "-xf", sdist, "-C", tmp_path)
    with tarfile.open(sdist) as archive:
        top = archive.getnames()[0].partition("/")[0]
    for folder in ("cache", "cmake", "include", "python", "src"):
        for path in (ROOT / folder).rglob("*.*"):
            assert "__pycache__" in path.parts or (tmp_path / top / path.relative_to(ROOT)).exists()
    definitions = ["-DHOTJIT_BUILD_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}"]
    toolkit.run("cmake", "-S", tmp_path / top, "-B", tmp_path / "build", *definitions)
