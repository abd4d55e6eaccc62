import importlib.metadata
import json
import re
import subprocess
import sys
import sysconfig
import types
from pathlib import Path

import hotjit
import pytest
from hotjit._doctor import cuda_wheels
from support import processes, toolkit
from support.machines import hiding

DOCTOR = [sys.executable, "-m", "hotjit", "doctor"]
NO_TOOLKITS = {"HOTJIT_CUDA_HOME": "/none", "HOTJIT_ROCM_HOME": "/none"}


def examine(status=0, **environment):
    output, _ = processes.run([*DOCTOR, "--json"], status, **environment)
    return {finding["name"]: finding for finding in json.loads(output)}


def test_it_lists_what_builds_use_and_tries_each_back_end_outside_the_cache(empty_cache):
    found = examine(HOTJIT_NO_COMPILE=1, HOTJIT_CUDA_HOME=toolkit.home())
    for trial in ("C++ trial", "CUDA trial", "CUDA fallback", "HIP trial", "HIP fallback"):
        assert found[trial]["status"] == "ok"
    assert not list(empty_cache.rglob("*.so"))
    assert found["cache"]["path"] == str(empty_cache)

    release = re.search(r"release (\d+\.\d+)", toolkit.run("nvcc", "--version"))[1]
    assert found["NVRTC"]["version"] == found["CUDA headers"]["version"] == release
    assert Path(found["NVRTC"]["path"]).is_relative_to(toolkit.home())
    assert found["HIP headers"]["version"].startswith(toolkit.hip_runtime().suffix[1:] + ".")
    assert found["torch"]["version"] == importlib.metadata.version("torch")
    assert found["TVM FFI"]["version"] == importlib.metadata.version("apache-tvm-ffi")
    for name, file in (
        ("C headers", "stdio.h"),
        ("C++ headers", "vector"),
        ("CUDA headers", "cuda_runtime.h"),
        ("HIP headers", "hip_runtime.h"),
    ):
        assert Path(found[name]["path"], file).is_file()


def test_a_wrong_toolkit_folder_and_an_unsafe_cache_get_commands_and_are_no_failure(empty_cache):
    (empty_cache / "v1").mkdir(parents=True)
    (empty_cache / "v1").chmod(0o777)
    output, _ = processes.run(DOCTOR, **NO_TOOLKITS)
    assert re.search(r"^problem +NVRTC +HOTJIT_CUDA_HOME is '/none'", output, re.MULTILINE)
    assert "fix: unset HOTJIT_CUDA_HOME\n" in output
    assert "fix: unset HOTJIT_ROCM_HOME\n" in output
    assert "CUDA trial" not in output

    subprocess.run(re.search(r"fix: (chmod .*)", output)[1], shell=True, check=True)
    hotjit.build_inline("int f() { return 1; }")
    cache = examine(**NO_TOOLKITS)["cache"]
    assert (cache["status"], cache["detail"].rpartition(", ")[2]) == ("ok", "modules: 1")


def test_a_bad_cache_setting_and_a_driver_that_does_not_start_are_named(driver):
    found = examine(HOTJIT_CACHE_SIZE="much", DRIVER_IS_BROKEN=1, **driver, **NO_TOOLKITS)
    assert "HOTJIT_CACHE_SIZE is 'much'" in found["cache"]["detail"]
    assert found["C++ trial"]["status"] == "ok"
    assert found["NVIDIA driver"]["status"] == "problem"
    assert "driver mismatch (803)" in found["NVIDIA driver"]["detail"]
    assert found["GPUs"]["status"] == "absent"


def test_a_damaged_toolkit_fails_and_an_older_driver_calls_for_cu12(tmp_path, driver):
    home = tmp_path / "cuda"
    libraries = ["libnvrtc.so.13", "libnvrtc-builtins.so.13.0", "libcudart.so.13"]
    headers = ["cuda_runtime.h", "crt/host_config.h", "nv/target"]
    for name in [*(f"lib/{name}" for name in libraries), *(f"include/{name}" for name in headers)]:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch()
    found = examine(status=1, **NO_TOOLKITS | driver | {"HOTJIT_CUDA_HOME": home})
    assert (found["C++ trial"]["status"], found["CUDA trial"]["status"]) == ("ok", "failed")
    assert found["libdevice"]["status"] == found["NVRTC"]["status"] == "problem"
    assert "nothing newer than CUDA 12.4" in found["NVRTC"]["detail"]
    assert found["NVRTC"]["fix"].endswith("install 'hotjit[cu12]'")
    assert "need cublas_v2.h, cusparse.h, cusolverDn.h" in found["CUDA libraries"]["detail"]
    assert found["NVIDIA driver"]["path"] == str(tmp_path / "libcuda.so.1")
    gpus = [(found[f"GPU cuda:{i}"]["version"], found[f"GPU cuda:{i}"]["detail"]) for i in (0, 1)]
    assert gpus == [("sm_80", "Card 0"), ("sm_86", "Card 1")]


def test_a_limit_that_stops_the_trial_is_named_in_the_fix():
    found = examine(
        status=1, HOTJIT_MAX_SOURCE_SIZE=1, HOTJIT_CACHE_DIR="/dev/null/x", **NO_TOOLKITS
    )
    assert found["C++ trial"]["fix"] == "unset HOTJIT_MAX_SOURCE_SIZE"
    assert found["cache"]["detail"] == "/dev/null is not a folder"


def test_other_bad_variables_are_named_in_their_fixes():
    found = examine(
        status=1, HOTJIT_REMOTE="bogus://x", HOTJIT_JOBS="x", HOTJIT_ARCH="junk", **NO_TOOLKITS
    )
    fixes = [found[name]["fix"] for name in ("remote cache", "C++ trial", "HOTJIT_ARCH")]
    assert fixes == ["unset HOTJIT_REMOTE", "unset HOTJIT_JOBS", "unset HOTJIT_ARCH"]


def test_the_fix_names_the_variable_at_fault_and_not_the_others_that_are_set(tmp_path):
    remote = {"HOTJIT_REMOTE": tmp_path, "HOTJIT_REMOTE_SECRET": "s", "HOTJIT_REMOTE_TIMEOUT": "x"}
    limits = {"HOTJIT_JOBS": 1, "HOTJIT_MAX_SOURCE_SIZE": 1}
    found = examine(1, HOTJIT_CACHE_SIZE="much", **remote, **limits, **NO_TOOLKITS)
    assert [found[name]["fix"] for name in ("cache", "remote cache", "C++ trial")] == [
        "export HOTJIT_CACHE_SIZE=10G",
        "unset HOTJIT_REMOTE_TIMEOUT",
        "unset HOTJIT_MAX_SOURCE_SIZE",
    ]


def test_the_fix_names_both_of_two_variables_at_fault(tmp_path):
    remote = {
        "HOTJIT_REMOTE_READ_ONLY": "x",
        "HOTJIT_REMOTE_SECRET": "s",
        "HOTJIT_REMOTE_TIMEOUT": "x",
    }
    found = examine(HOTJIT_REMOTE=tmp_path, **remote, **NO_TOOLKITS)
    assert found["remote cache"]["fix"] == "unset HOTJIT_REMOTE_READ_ONLY HOTJIT_REMOTE_TIMEOUT"


def test_a_switch_is_read_as_builds_read_it():
    found = examine(HOTJIT_NO_COMPILE="Yes", **NO_TOOLKITS)
    assert found["cache"]["detail"].endswith("so a miss is an error")


def test_with_no_toolkit_anywhere_the_fix_installs_the_wheels(driver):
    command = [*DOCTOR, "--json"]
    wheels = Path(sysconfig.get_path("purelib"), "nvidia")
    places = (toolkit.home(), wheels, Path("/usr/local/cuda"), Path("/opt/cuda"))
    for folder in sorted({place.resolve() for place in places if place.is_dir()}):
        command = [*hiding(folder), *command]
    unset = dict.fromkeys(["HOTJIT_CUDA_HOME", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"])
    path = {"PATH": "/usr/bin:/bin", "HOTJIT_ROCM_HOME": "/none"}
    output, _ = processes.run(command, **unset, **path, **driver)
    (nvrtc,) = (finding for finding in json.loads(output) if finding["name"] == "NVRTC")
    assert nvrtc["status"] == "problem"
    assert nvrtc["fix"].endswith("install 'hotjit[cu12]'")


@pytest.mark.parametrize(
    ("wheels", "faults", "fix"),
    [
        (
            "cuda_nvrtc-13.2.8 cuda_runtime-13.2.7 cuda_crt-13.2.8 nvvm-13.2.8 cuda_cccl-13.3.5.0.6"
            " nvjitlink-13.5.7",
            [],
            "",
        ),
        (
            "cuda_nvrtc-13.2.8 cuda_runtime-13.2.7 cuda_crt-13.5.7 cuda_cccl-13.2.8"
            " nvjitlink-13.1.9",
            ["nvidia-cuda-crt is 13.5.7", "nvidia-nvvm is missing", "nvidia-nvjitlink is 13.1.9"],
            "'cuda-toolkit[cccl,crt,nvjitlink,nvvm]==13.2.*'",
        ),
        (
            "cuda_nvrtc_cu12-12.8.9 cuda_runtime_cu12-12.8.9 nvjitlink_cu12-12.8.9"
            " cuda_cccl_cu12-12.9.2",
            ["nvidia-cuda-nvcc-cu12 is missing", "nvidia-cuda-cccl-cu12 is 12.9.2"],
            "'cuda-toolkit[cccl,nvcc]==12.8.*'",
        ),
    ],
)
def test_nvidias_wheels_that_are_missing_or_of_another_release_are_named(
    tmp_path, monkeypatch, wheels, faults, fix
):
    for wheel in wheels.split():
        (tmp_path / f"nvidia_{wheel}.dist-info").mkdir()
        metadata = "Name: nvidia_{}\nVersion: {}\n".format(*wheel.split("-"))
        (tmp_path / f"nvidia_{wheel}.dist-info/METADATA").write_text(metadata)
    toolkit_in_use = types.SimpleNamespace(
        problem="", root=str(tmp_path / "nvidia"), version=wheels.split()[0].split("-")[1]
    )
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    (finding,) = cuda_wheels.examine(toolkit_in_use)
    assert finding.status == ("problem" if faults else "ok")
    assert [line.partition(",")[0] for line in finding.detail.splitlines()] == faults
    assert finding.fix.rpartition(" ")[2] == fix


def test_the_command_tells_its_version():
    output, _ = processes.run([sys.executable, "-m", "hotjit", "--version"])
    assert output == f"hotjit {importlib.metadata.version('hotjit')}"
