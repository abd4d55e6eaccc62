"""`hotjit nvcc`, `hotjit c++` and `hotjit exec`."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import toolkit
from support.cache import hotjit_command, query
from support.processes import run

ALONE = {"HOTJIT_REAL_NVCC": "", "HOTJIT_REAL_CXX": ""}
KERNEL = """
#include <cstdio>
__global__ void fill(float* x) { *x = 1; }
extern "C" void run() { fill<<<1, 1>>>(nullptr); }"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CXX", raising=False)


def write(**texts):
    for name, text in texts.items():
        Path(name.replace("_", ".")).write_text(text)


def alone(*words, **options):
    """On a machine with neither real compiler."""
    return hotjit_command(*words, **ALONE | {"HOTJIT_CUDA_HOME": toolkit.home()} | options)


def fake(name, status=0):
    Path("fakes").mkdir(exist_ok=True)
    Path("fakes", name).write_text(f'#!/bin/sh\nprintf "%s|" "$@"\nexit {status}\n')
    Path("fakes", name).chmod(0o755)
    return {"PATH": f"{Path('fakes').absolute()}:{os.environ['PATH']}"}


def test_objects_link_with_those_of_gcc():
    write(a_cpp="#include <string>\nstd::string name() { return __FILE__; }")
    write(b_cpp="#include <iostream>\nstd::string name();\nint main() { std::cout << name(); }")
    assert alone("c++", "-c", "a.cpp") == ("", "")
    toolkit.run("g++", "a.o", "b.cpp")
    assert toolkit.run("./a.out") == "a.cpp"


def test_a_second_compilation_hits_and_repeats_the_warnings(empty_cache):
    write(a_cpp="int f() { int unused; return 1; }")
    outputs = [alone("c++", "-Wall", "-c", "a.cpp", f"-o{name}")[1] for name in ("1.o", "2.o")]
    assert outputs[0] == outputs[1]
    assert outputs[0].startswith("a.cpp:1:15: warning: unused variable")
    assert (query("stats")["hits"], Path("1.o").read_bytes()) == (1, Path("2.o").read_bytes())
    assert b"hotjit-entry" not in Path("1.o").read_bytes()


@pytest.mark.parametrize("variables", [ALONE, {}])
def test_one_command_builds_a_library_or_a_program(variables):
    write(
        a_cc='extern "C" int f() { return VALUE; }',
        b_cc='extern "C" int f(); int main() { return f(); }',
    )
    hotjit_command("c++", "-shared", "-fPIC", "-D", "VALUE=7", "a.cc", "-o", "liba.so", **variables)
    assert ctypes.CDLL("./liba.so").f() == 7
    hotjit_command("c++", "b.cc", "-L.", "-la", "-Wl,-rpath,$ORIGIN", "-o", "b", **variables)
    run(["./b"], status=7)


def test_the_defaults_are_those_of_gcc():
    write(a_cc="#if defined(__OPTIMIZE__) || defined(__STRICT_ANSI__)\n#error\n#endif\nvoid f() {}")
    alone("c++", "-c", "a.cc")
    assert toolkit.run("readelf", "-sW", "a.o").split()[-4:-2] == ["GLOBAL", "DEFAULT"]


@pytest.mark.parametrize(("tool", "source"), [("c++", "a.cc"), ("nvcc", "a.cu")])
def test_a_depfile_makes_ninja_rebuild_just_when_a_header_changes(tool, source):
    Path("odd $ #folder").mkdir()
    header = Path("odd $ #folder/value.h")
    header.write_text("int value = 1;")
    Path(source).write_text('#include <vector>\n#include "value.h"')
    command = f"{sys.executable} -m hotjit {tool} -MMD -MF $out.d -I'odd $$ #folder' -c $in -o $out"
    write(build_ninja=f"rule c\n  command = {command}\n  depfile = $out.d\nbuild a.o: c {source}\n")
    steps = [run(["ninja"], **ALONE)[0] for _ in range(2)]
    header.write_text("int value = 2;")
    steps.append(run(["ninja"], **ALONE)[0])
    assert ["no work" in step for step in steps] == [False, True, False]
    assert "/vector " not in Path("a.o.d").read_text()


def test_a_depfile_takes_the_options_of_gcc():
    write(a_cc='#include <vector>\n#include "b.h"', b_h="")
    alone("c++", "-MD", "-MP", "-MT", "one", "-MQ", "t$wo", "-c", "a.cc", "-o", "out.o")
    lines = Path("out.d").read_text().splitlines()
    assert lines[0] == "one t$$wo: a.cc \\"
    assert {Path(line).name for line in lines} >= {"b.h:", "vector:"}


@pytest.mark.parametrize(
    "words", [["c++", "-x", "c++", "@outer"], ["nvcc", "-x", "cu", "-optf", "outer"]]
)
def test_response_files_hold_any_of_the_command(words):
    Path("my source.txt").write_text("const char* text = TEXT;")
    Path("outer").write_bytes(b"\xef\xbb\xbf-c 'my source.txt'\r\n@inner\r\n")
    Path("inner").write_text(r'"-DTEXT=\"a b; $(c)\"" -o out.o')
    alone(*words)
    assert b"a b; $(c)\0" in Path("out.o").read_bytes()


@pytest.mark.parametrize(("tool", "source"), [("c++", "a.cc"), ("nvcc", "a.cu")])
def test_an_error_is_on_stderr_and_leaves_no_object(tool, source):
    Path(source).write_text("int f() { return oops; }")
    output, errors = alone(tool, "-c", source, status=1)
    assert (output, Path("a.o").exists()) == ("", False)
    assert errors.startswith(f"{source}:1:18: error: use of undeclared identifier 'oops'")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("c++", "no input files"),
        ("nvcc -c", "no input files"),
        ("c++ -c gone.cc", "gone.cc"),
        ("c++ -c a.cc -o", "missing argument to '-o'"),
        ("c++ -c @gone", "gone"),
        ("c++ -c a.cc -o no/such.o", "no/such.o"),
    ],
)
def test_a_bad_command_is_explained(words, message):
    write(a_cc="")
    assert message in alone(*words.split(), status=1)[1]


NOT_EXACT = [
    *(("c++", flag) for flag in ("-E", "-S", "-MM", "-std=c++14", "-fopenmp", "-gsplit-dwarf")),
    *(("c++", flag) for flag in ("-fsanitize=address", "-fno-exceptions", "-fno-such-flag")),
    *(("nvcc", flag) for flag in ("-ptx", "-dc", "-rdc=true", "-dlink", "-keep", "--no-such")),
    ("nvcc", "-ccbin=/bin/true"),
]


@pytest.mark.parametrize(("tool", "flag"), NOT_EXACT)
def test_what_hotjit_cannot_do_goes_to_the_real_compiler_or_is_refused_by_name(tool, flag):
    source = "a.cu" if tool == "nvcc" else "a.cc"
    Path(source).write_text("")
    output, _ = hotjit_command(tool, flag, "-c", source, status=3, **fake(tool, status=3))
    assert output == f"{flag}|-c|{source}|"
    assert flag in alone(tool, flag, "-c", source, status=1)[1]
    assert not Path("a.o").exists()


def test_a_source_that_only_gcc_accepts_goes_to_it():
    write(a_cc="#ifdef __clang__\n#error not here\n#endif\nint main() { return 5; }")
    assert "because of a.cc:2:2: error: not here" in hotjit_command("c++", "a.cc")[1]
    run(["./a.out"], status=5)


def test_a_script_around_hotjit_is_not_taken_for_the_real_compiler():
    variables = fake("c++")
    Path("fakes/c++").write_text(f'#!/bin/sh\nexec {sys.executable} -m hotjit c++ "$@"\n')
    assert "Free Software Foundation" in run(["fakes/c++", "--version"], **variables)[0]


def test_versions_are_those_of_the_headers_in_use():
    release = toolkit.run("nvcc", "--version").split("release ")[1].split(",")[0]
    assert f"release {release}," in alone("nvcc", "--version")[0]
    assert f"release {release}," in hotjit_command("nvcc", "-V", HOTJIT_CUDA_HOME=None)[0]
    major = alone("c++", "-dumpfullversion", "-dumpversion")[0].split(".")[0]
    assert Path("/usr/include/c++", major).is_dir()


def test_output_to_a_device_leaves_it_one():
    write(a_cc="")
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    alone("c++", "-c", "a.cc", "-o", "pipe")
    assert os.read(reader, 4) == b"\x7fELF"
    os.close(reader)


def test_a_cuda_object_needs_nothing_of_hotjit_and_has_the_symbols_of_nvcc():
    write(a_cu=KERNEL)
    alone("nvcc", "-c", "a.cu", "-arch=sm_90")
    assert "hotjit" not in toolkit.run("nm", "-u", "a.o").lower()
    assert " T _Z4fillPf" in toolkit.run("nm", "a.o")


@pytest.mark.parametrize("runtime", [[], ["-cudart", "shared"]])
def test_nvcc_links_cuda_and_cpp_sources_with_the_runtime(runtime):
    write(a_cu=KERNEL, b_cpp='#include <cuda_runtime.h>\nextern "C" int f() { return N; }')
    alone("nvcc", "-shared", "-Xcompiler", "-fPIC,-DN=4", "a.cu", "b.cpp", "-o", "a.so", *runtime)
    needed = toolkit.run("readelf", "-d", "a.so")
    assert ("libcudart.so" in needed, "hotjit" in needed) == (bool(runtime), False)
    script = "import ctypes; print(ctypes.CDLL('./a.so').f())"
    assert run([sys.executable, "-c", script], LD_LIBRARY_PATH=toolkit.home() / "lib64")[0] == "4"


def test_the_variables_of_nvcc_reach_both_kinds_of_source():
    write(a_cu="static_assert(A + B == 3);", b_cpp="static_assert(A + B == 3);")
    alone("nvcc", "a.cu", "b.cpp", NVCC_PREPEND_FLAGS="-DA=1 -c", NVCC_APPEND_FLAGS="-DB=2")
    assert sorted(path.name for path in Path().glob("*.o")) == ["a.o", "b.o"]


def test_a_cpp_source_has_the_macros_that_nvcc_gives_it():
    names = ["__NVCC__", "__CUDACC_VER_MAJOR__", "__CUDA_ARCH_LIST__", "__CUDACC__", "PAIR"]
    text = (
        "#include <cstdio>\n#define Q(...) #__VA_ARGS__\n#define SHOW(...) puts(Q(__VA_ARGS__))\n"
    )
    write(a_cpp=text + f"int main() {{ SHOW({' '.join(names)}); }}")
    words = ["a.cpp", "-arch=sm_90", r"-DPAIR=a\,b"]
    toolkit.run("nvcc", *words, "-o", "theirs")
    alone("nvcc", *words, "-o", "ours")
    assert toolkit.run("./ours") == toolkit.run("./theirs")


def test_the_real_nvcc_links_relocatable_objects_with_ours():
    write(a_cu=KERNEL, b_cpp='extern "C" void run(); int main(int n, char**) { if (n > 1) run(); }')
    hotjit_command("nvcc", "-dc", "a.cu")
    hotjit_command("nvcc", "b.cpp", "a.o", "-o", "b")
    assert "cudaRegisterLinkedBinary" in toolkit.run("nm", "b")


def test_fast_math_reaches_the_link():
    write(a_cc="int main() { volatile float tiny = 1e-39f; return tiny * 0.5f == 0 ? 4 : 5; }")
    hotjit_command("c++", "-Ofast", "a.cc")
    run(["./a.out"], status=4)


def test_a_source_that_reads_the_clock_is_not_cached():
    write(a_cc="#include <cstdio>\nint main() { puts(__DATE__); }")
    hotjit_command("c++", "-Wdate-time", "a.cc", SOURCE_DATE_EPOCH=0)
    assert toolkit.run("./a.out") == "Jan  1 1970\n"


def test_another_host_compiler_is_not_stood_in_for():
    write(a_cu="")
    variables = fake("nvcc") | {"NVCC_CCBIN": "/bin/true"}
    assert hotjit_command("nvcc", "-c", "a.cu", **variables)[0] == "-c|a.cu|"
    show = ["exec", "sh", "-c", "echo $CXX"]
    assert hotjit_command(*show, CXX="/bin/true -x")[0] == "/bin/true -x"
    assert "stand-ins" in (kept := hotjit_command(*show, CXX="g++ -DKEPT")[0])
    assert kept.endswith("/bin/c++ -DKEPT")


def test_cmake_probes_the_real_compiler_and_builds_with_hotjit(empty_cache):
    write(a_cc="int main() { return 6; }")
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(a CXX)\nadd_executable(a a.cc)"
    )
    assert "identification is GNU" in hotjit_command("exec", "cmake", "-GNinja", "-B", "out")[0]
    hotjit_command("exec", "cmake", "--build", "out")
    run(["out/a"], status=6)
    assert [entry["name"] for entry in query("ls") if entry["kind"] == "module"] == ["a.cc"]


def test_a_projects_own_cccl_is_read_as_the_toolkits(tmp_path):
    shutil.copytree(next(toolkit.home().glob("include/cccl")), "own", symlinks=True)
    with open("own/cuda/std/version", "a") as header:
        header.write("\n#define OWN_VALUE 3\n")
    write(
        a_cu="#include <cuda/std/version>\n#include <cuda/std/array>\n"
        "__global__ void k(int* x) { *x = cuda::std::array<int, 1>{OWN_VALUE}[0]; }"
    )
    alone("nvcc", "-c", "a.cu", "-Iown", "-DNDEBUG", "-MD", HOTJIT_DEVICE_COMPILER="nvrtc")
    assert f"{tmp_path}/own/cuda/std/array" in Path("a.d").read_text()


def test_exec_gives_a_build_hotjit_by_every_usual_name(empty_cache):
    write(a_cc="", b_cc="", c_cc="", d_cu=KERNEL, e_cu=KERNEL)
    script = """c++ -c a.cc; g++ -c b.cc; $CXX -c c.cc; nvcc -c d.cu; $CUDA_HOME/bin/nvcc -c e.cu
        $CXX -shared d.o -L$CUDA_HOME/lib64 -lcudart -o d.so; exit 9"""
    hotjit_command("exec", "sh", "-ec", script, status=9)
    names = {entry["name"] for entry in query("ls") if entry["kind"] == "module"}
    assert names == {"a.cc", "b.cc", "c.cc", "d.cu", "e.cu"}


def test_exec_keeps_its_paths_and_the_real_compilers_when_it_is_nested():
    show = ["sh", "-c", "echo $CXX $CUDA_HOME; c++ --version"]
    once = hotjit_command("exec", *show)[0]
    assert "Free Software Foundation" in once
    assert hotjit_command("exec", "--", sys.executable, "-m", "hotjit", "exec", *show)[0] == once


def test_exec_keeps_its_scripts_out_of_a_cache_that_anyone_can_write(empty_cache, tmp_path):
    empty_cache.mkdir()
    empty_cache.chmod(0o777)
    cxx = hotjit_command("exec", "sh", "-c", "echo $CXX", TMPDIR=tmp_path)[0]
    assert Path(cxx).exists()
    assert not Path(cxx).is_relative_to(empty_cache)


def test_exec_names_a_missing_command():
    assert "'no-such-command'" in hotjit_command("exec", "no-such-command", status=127)[1]
