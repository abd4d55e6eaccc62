"""save_module, load_module and `hotjit build -o`."""

import copy
import os
import pickle
import shutil
from pathlib import Path

import hotjit
import msgpack
import numpy as np
import pytest
from support import cache, toolkit
from support.cache import hotjit_command, returning
from support.processes import python, run, run_python

TEMPLATES = """
template <class T, int BY = 2, class Sum = T, unsigned char MORE = 0>
Sum total(const T* x) { return x[0] * BY + MORE; }
template <auto N> int size_of() { return sizeof N; }
"""
KERNEL = "__global__ void k(int* x) { *x = 1; }\nint f() { return 1; }"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a module's file.hotjit"


@pytest.fixture
def elsewhere(tmp_path):
    """The variables of a machine that has only the file."""
    return {"HOTJIT_CACHE_DIR": tmp_path / "other cache", "HOTJIT_NO_COMPILE": 1}


def saved(file, *arguments, **options):
    hotjit.save_module(hotjit.load_inline(*arguments, **options), file)
    return file


def test_a_file_loads_with_no_sources_compiler_or_toolkit(tmp_path, file, elsewhere):
    (tmp_path / "value.h").write_text("#define VALUE 6 // a secret")
    source = tmp_path / "a.cu"
    source.write_text(
        '#include "value.h"\n// a secret\n__global__ void k(int* x) { int a_secret; *x = VALUE; }\n'
        "int f() { return VALUE; }\ntemplate <class T> T twice(T x) { return 2 * x; }"
    )
    options = ["--arch", "sm_80,sm_90", "--instantiate", "twice<long>", "-o", file]
    assert hotjit_command("build", source, *options)[0].endswith(str(file))
    assert b"secret" not in file.read_bytes()
    source.unlink()
    (tmp_path / "value.h").unlink()
    cache.copy_of_hotjit(tmp_path, "libexec", "include")
    (tmp_path / "lib").mkdir()
    shutil.copy(next(toolkit.home().glob("lib*/libcudart.so.1?")), tmp_path / "lib")
    code = """
        import hotjit, sys
        module = hotjit.load_module(sys.argv[1])
        print(module.f(), module.twice(4), module.k, module.info.device_code("sm_80")[1:4])"""
    output = run_python(code, file, PYTHONPATH=tmp_path, HOTJIT_CUDA_HOME=tmp_path, **elsewhere)
    assert output == "6 8 <hotjit kernel k> b'ELF'"


def test_the_command_does_not_load_what_it_writes(tmp_path, file):
    source = tmp_path / "a.cc"
    source.write_text(
        "static int crash = (__builtin_trap(), 0); int f() { return crash; }\n"
        "template <class T> T same(T x) { return x; }\n"
        "template <class T> T shared(T x) { return crash += x; }"
    )
    build = ["build", source, "-o", file, "--instantiate"]
    hotjit_command(*build, "same<int>")
    assert len(cache.decode_bundle(file.read_bytes())) == 3
    assert "second copy of the variable" in hotjit_command(*build, "shared<int>", status=1)[1]
    assert "'other<int>' is no function" in hotjit_command(*build, "other<int>", status=1)[1]


def test_a_file_never_replaces_what_its_module_is_built_from(tmp_path):
    (tmp_path / "a.h").write_text("#define VALUE 1")
    (tmp_path / "a.cc").write_text('#include "a.h"\n' + returning("VALUE"))
    (tmp_path / "link").symlink_to("a.h")
    module = hotjit.load(tmp_path / "a.cc")
    for name in ("a.cc", "a.h", "link"):
        with pytest.raises(ValueError, match="would replace"):
            hotjit.save_module(module, tmp_path / name)
    with pytest.raises(FileNotFoundError, match="no folder/a'"):
        hotjit.save_module(module, tmp_path / "no folder/a")


def test_a_default_is_not_taken_for_what_it_is_without_a_variants_macro(file, unseen):
    source = "template <class T, int K = X, bool B = false> int f(T) { return K; }" + unseen
    module = hotjit.load_inline(source, extra_cflags="-DX=1")
    assert hotjit.autotune(module.f, {"X": [5]})(1, K=1) == 1
    module["f<long, 1, false>"]
    hotjit.save_module(module, file)
    assert hotjit.load_module(file).f(1) == 1
    module = hotjit.load_inline(source, extra_cflags="-DX=1", prebuilt=file)
    assert hotjit.autotune(module.f, {"X": [5]})(1) == 5


def test_a_choice_among_only_some_variants_is_not_kept(file, unseen):
    module = hotjit.load_inline("template <int N> int one() { return 1; }" + unseen)
    module["one<1>"]
    hotjit.save_module(module, file)
    for _ in range(2):
        module = hotjit.load_module(file)
        fast = hotjit.autotune(module.one, {"N": [1, 2]})
        assert (fast(), len(fast.trials)) == (1, 2)
        hotjit.save_module(module, file)


def test_a_call_finds_an_instantiation_that_was_saved_under_another_name(file, unseen):
    module = hotjit.load_inline(TEMPLATES + unseen)
    for name in ("total<float, 2>", "total<int64_t>", "total<uint32_t, 1 + 2, double, 7>"):
        module[name]
    module["size_of<1>"]
    hotjit.save_module(module, file)
    loaded = hotjit.load_module(file)
    assert loaded.total(np.ones(1, np.float32)) == 2
    assert loaded.total(np.ones(1, np.int64), BY=2, MORE=0) == 2
    assert loaded.total(np.ones(1, np.uint32), BY=3, Sum="double", MORE=7) == 10
    assert loaded["total< int64_t >"](np.ones(1, np.int64)) == 2
    with pytest.raises(hotjit.CompileError, match=r"not hold 'total<float, 3>', but only 'total<f"):
        loaded.total(np.ones(1, np.float32), BY=3)
    with pytest.raises(hotjit.CompileError, match="not hold 'size_of<1l>'"):
        loaded["size_of<1l>"]
    with pytest.raises(KeyError, match="no function 'other<int>'"):
        loaded["other<int>"]


def test_modules_that_differ_only_in_a_templates_body_stay_apart(tmp_path):
    for value in (1, 2):
        module = hotjit.load_inline(f"template <class T> T get(T) {{ return {value}; }}")
        module.get(0)
        hotjit.save_module(module, tmp_path / str(value))
    assert [hotjit.load_module(tmp_path / name).get(0) for name in "12"] == [1, 2]


def test_a_listed_instantiation_keeps_its_variable_under_any_name(file, unseen):
    source = "static int n; template <class T> T count(T by) { return n += by; }" + unseen
    loaded = hotjit.load_module(saved(file, source, functions=["count", "count<int64_t>"]))
    assert [loaded.count(1), loaded["count<int64_t>"](1)] == [1, 2]


def test_choices_travel_and_a_new_key_is_tuned_among_what_the_file_holds(file, elsewhere, unseen):
    source = """#include <unistd.h>
        template <int NAP>
        int nap(const double*, int n) { usleep(5000 * (NAP + EXTRA)); return n; }"""
    module = hotjit.load_inline(source + unseen, extra_cflags="-DEXTRA=0")
    configs = [{"NAP": 1, "EXTRA": 1}, {"NAP": 0, "EXTRA": 0}]
    hotjit.autotune(module.nap, configs, key="n")(np.ones(1), 1)
    hotjit.save_module(module, file)
    code = f"""
        import hotjit, numpy, sys
        module, x = hotjit.load_module(sys.argv[1]), numpy.ones(1)
        fast = hotjit.autotune(module.nap, {configs}, key="n")
        print(fast(x, 1), len(fast.trials), fast(x, 2), len(fast.trials), fast.best["NAP"])
        hotjit.save_module(module, sys.argv[1])"""
    assert run_python(code, file, **elsewhere) == "1 0 2 2 0"
    shutil.rmtree(elsewhere["HOTJIT_CACHE_DIR"])
    assert run_python(code, file, **elsewhere) == "1 0 2 0 0"


def test_a_module_is_saved_after_its_entries_and_headers_are_gone(tmp_path, file, unseen):
    (tmp_path / "a.h").write_text(TEMPLATES)
    module = hotjit.load_inline(
        '#include "a.h"' + unseen, extra_include_paths=tmp_path, functions="total"
    )
    module.total(np.ones(1))
    cache.command("rm", module.info.key, "total<double>")
    (tmp_path / "a.h").unlink()
    hotjit.save_module(module, file)
    assert hotjit.load_module(file).total(np.ones(1)) == 2


def test_lazy_kernels_are_compiled_for_the_file(file, unseen):
    saved(file, cuda_sources=KERNEL + unseen, arch="sm_90", lazy_kernels=True)
    info = hotjit.load_module(file).info
    assert (info.is_lazy, info.kernels[0].registers > 0) == (False, True)


def test_the_name_docstrings_and_release_gil_travel_and_it_pickles(file, monkeypatch, unseen):
    source = 'extern "C" int PyGILState_Check(); int f() { return PyGILState_Check(); }' + unseen
    options = {"functions": {"f": "Says é."}, "release_gil": "f", "name": "mine"}
    saved(file, source, extra_ldflags="-Wl,--unresolved-symbols=ignore-all", **options)
    monkeypatch.chdir(file.parent)
    module = hotjit.load_module(file.name)
    monkeypatch.chdir("/")
    for each in (module, pickle.loads(pickle.dumps(module)), copy.deepcopy(module)):
        assert (each.f(), repr(each)) == (0, "<hotjit module mine: f>")
        assert "Says é." in each.f.__doc__
        assert each.info.path == module.info.path


def test_no_flipped_bit_and_no_truncation_loads(file):
    whole = saved(file, returning(1)).read_bytes()
    for place in [*range(64), *range(64, len(whole), 97), len(whole) - 1]:
        flipped = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        for content in (flipped, whole[:place], whole + whole[: place + 1]):
            file.write_bytes(content)
            with pytest.raises(ValueError, match=r"damaged|cut short|not a hotjit module|later"):
                hotjit.load_module(file)


def rewrite(file, entry=lambda entry: entry, **contents):
    (_, library), (_, table) = cache.decode_bundle(file.read_bytes())
    table = msgpack.packb(msgpack.unpackb(table) | contents)
    file.write_bytes(cache.encode_bundle((1, entry(library)), (7, b"?"), (3, table), form="module"))


def test_a_later_versions_file_loads_unless_it_needs_more(file):
    rewrite(saved(file, returning(1)), a_new_field=1)
    assert hotjit.load_module(file).f() == 1
    for change in ({"requires": ["a new idea"]}, {"abi": 99}):
        rewrite(saved(file, returning(1)), **change)
        with pytest.raises(ValueError, match="is a module file from a later version of hotjit"):
            hotjit.load_module(file)
    file.write_bytes(saved(file, returning(1)).read_bytes().replace(b"module 1", b"module 2", 1))
    with pytest.raises(ValueError, match="from a later version"):
        hotjit.load_module(file)


def test_what_this_machine_cannot_run_says_why(file, driver):
    def refusal():
        with pytest.raises(RuntimeError) as error:
            hotjit.load_module(file)
        assert str(file) in str(error.value)
        return str(error.value)

    rewrite(saved(file, returning(1)), platform="aarch64")
    assert "is for aarch64" in refusal()
    saved(file, "#include <cstdlib>\nint f() { return std::rand(); }")
    rewrite(file, lambda entry: entry.replace(b"GLIBC_2.", b"GLIBC_9."))
    assert "GLIBC_9." in refusal()
    # No processor has both.
    saved(file, returning(1), extra_cflags="-march=bdver4 -mavx512f")
    assert "which this CPU lacks" in refusal()
    flags = "-arch=all-major -Xcompiler -mxop,-mavx512f"
    saved(file, cuda_sources=returning(1), extra_cuda_cflags=flags)
    assert "which this CPU lacks" in refusal()
    assert hotjit.load_module(saved(file, returning(1), extra_cflags="-march=native")).f() == 1

    code = "import hotjit, sys; print(hotjit.load_module(sys.argv[1]).f())"
    for arch in ("sm_90", "gfx90a"):
        saved(file, cuda_sources="template <class T> __global__ void k(T*) {}", arch=arch)
        errors = run(python(code, file), 1, **driver)[1]
        assert f"it was built for {arch}, and this machine's GPU is sm_80, sm_86" in errors
    assert run_python(code, saved(file, cuda_sources=KERNEL, arch="sm_86"), **driver) == "1"


def test_bad_arguments_lose_nothing(tmp_path, file):
    module = hotjit.load_inline(returning(1))
    with pytest.raises(FileNotFoundError, match="a module's file"):
        hotjit.load_module(file)
    with pytest.raises(IsADirectoryError):
        hotjit.load_module(tmp_path)
    with pytest.raises(TypeError, match="got builtin_function"):
        hotjit.save_module(module.f, file)
    with pytest.raises(ValueError, match="NUL"):
        hotjit.save_module(module, f"{file}\0")
    with pytest.raises(ValueError, match="not a plain file"):
        hotjit.save_module(module, tmp_path)
    assert os.listdir(tmp_path) == []


def test_a_library_is_found_beside_the_file(tmp_path):
    built, shipped = tmp_path / "built", tmp_path / "shipped"
    built.mkdir()
    (built / "g.c").write_text("int beside(void) { return 5; }")
    toolkit.run("gcc", "-shared", "-fPIC", built / "g.c", "-o", built / "libbeside.so")
    (built / "f.c").write_text("int beside(void); int f(void) { return beside(); }")
    hotjit_command("build", built / "f.c", f"--ldflags=-L{built} -lbeside", "-o", built / "f")
    built.rename(shipped)
    Path(shipped / "libbeside.so").rename(shipped / "away")
    with pytest.raises(RuntimeError, match=r"cannot run .*libbeside\.so"):
        hotjit.load_module(shipped / "f")
    Path(shipped / "away").rename(shipped / "libbeside.so")
    assert [hotjit.load_module(shipped / "f").f() for _ in range(2)] == [5, 5]
