import os
import re
import shlex
import sys
from pathlib import Path

import hotjit
import pytest
from support import docs, processes, toolkit


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


@pytest.mark.parametrize("page", docs.pages_that_need("nothing"))
def test_the_python_on_a_page_runs(page):
    assert "assert " in docs.program(page)
    Path("page.py").write_text(docs.program(page))
    processes.run([sys.executable, "page.py"])


@pytest.mark.parametrize("page", docs.pages_that_need("a GPU"))
def test_the_kernels_of_a_page_that_needs_a_gpu_build(page):
    sources = re.findall(r'(?:cuda_sources=|SOURCE = )r?"""(.*?)"""', docs.program(page), re.DOTALL)
    assert sources
    for source in sources:
        module = hotjit.load_inline(cuda_sources=source, arch="sm_90")
        templates = re.findall(r"template <class T.*\s+__global__ void (\w+)", source)
        assert module.info.kernels or templates
        assert all(module[f"{name}<nv_bfloat16>"].info.kernels for name in templates)


def test_the_cpp_page_runs():
    (code,) = docs.blocks("docs/cpp.md", "cpp")
    includes, statements = code.split("\n\n", 1)
    Path("page.cc").write_text(f"{includes}\nint main() {{\n{statements}return add(1, 2); }}")
    flags = shlex.split(toolkit.run("hotjit", "config"))
    toolkit.run("g++", "-std=c++17", "page.cc", *flags)
    processes.run(["./a.out"], status=3)


def test_both_ways_to_build_the_cpp_example_work_and_share_the_cache_with_python():
    Path("examples").symlink_to(docs.ROOT / "examples")
    toolkit.run("bash", "-ec", *docs.blocks("docs/cpp.md", "sh"))
    hotjit.build_inline(Path("examples/embedding.cc").read_text().split('R"(')[1].split(')"')[0])
    for program in ("./a.out", "build/examples/embedding"):
        assert toolkit.run(program).startswith("1 + 2 = 3\n3 * 10 = 30\nloaded from the cache")


def test_the_commands_that_carry_a_bundle_work(tmp_path):
    (commands,) = [block for block in docs.blocks("docs/cache.md", "sh") if "import" in block]
    Path("kernels.cu").write_text("__global__ void k(int* x) { *x = BLOCK; }")
    Path("serve.py").write_text(
        "import hotjit\n"
        "print(hotjit.load('kernels.cu', arch='sm_90', extra_cuda_cflags='-O3 -DBLOCK=128').k)"
    )
    here, there = commands.replace("/app/", f"{tmp_path}/").split("\n\n")
    processes.run(["bash", "-ec", here])
    output, _ = processes.run(["bash", "-ec", there], HOTJIT_CACHE_DIR=tmp_path / "other")
    assert output.endswith("<hotjit kernel k>")


def test_the_dask_example_works(tmp_path):
    from distributed import LocalCluster

    (block,) = docs.blocks("docs/clusters.md", "py")
    names = {"hotjit": hotjit, "requests": [{"cpp_sources": f"int f(); // {tmp_path}"}]}
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=True, **loopback) as cluster:
        exec(block.replace("tcp://scheduler:8786", cluster.scheduler_address), names)
        names["client"].close()
    assert names["results"][0].miss_reason.startswith("not in the cache")


def test_the_commands_that_start_a_fleet_work(tmp_path):
    (commands,) = docs.blocks("docs/clusters.md", "sh")
    commands = commands.replace("s3://kernels", str(tmp_path)).replace("/run/secrets/", "")
    Path("hotjit").write_text("a secret")
    for script in ("build_all.py", "serve.py"):
        Path(script).write_text(
            "import hotjit\n"
            "print(hotjit.load_inline(cuda_sources='__global__ void fleet() {}').info.cache_hit)"
        )
    folders = {"HOTJIT_CACHE_DIR": tmp_path / "rank", "TMPDIR": tmp_path}
    assert processes.run(["bash", "-ec", commands], **folders) == ("False\nTrue", "")


@pytest.mark.parametrize("page", docs.PAGES)
def test_the_links_of_a_page_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", (docs.ROOT / page).read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = (docs.ROOT / page).parent / path if path else docs.ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
