"""`prebuilt=` serves exactly when a build would give the same module."""

import os
import pickle
import shutil
import subprocess
from pathlib import Path

import hotjit
import numpy as np
import pytest
from support.processes import run_python

FILES = {
    "src/a.cc": """#include "near.h"
        #include "../up.h"
        #include <far.h>
        #if __has_include("optional.h")
        #define OPTIONAL 10000
        #else
        #define OPTIONAL 0
        #endif
        int f() { return NEAR + UP + FAR + N + OPTIONAL; }
        template <class T> T twice(const T* x) { return 2 * *x; }""",
    "src/near.h": "#define NEAR 1\n",
    "up.h": "#define UP 10\n",
    "src/second/far.h": "#define FAR 100\n",
}
KERNEL = "__global__ void k(int* x) { *x = 1; }\nint f() { return 1; }"


def load(root, **changes):
    options = {
        "files": root / "src/a.cc",
        "extra_include_paths": [root / "first", root / "src/second"],
        "extra_cflags": "-DN=1000",
        "prebuilt": root / "a.hotjit",
    }
    return hotjit.load(**options | changes)


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    root = tmp_path_factory.mktemp("where it was built")
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "first").mkdir()
    module = load(root)
    assert "a.hotjit" in module.info.miss_reason
    module.twice(np.ones(1))
    hotjit.save_module(module, root / "a.hotjit")
    return root


@pytest.fixture
def root(packaged, tmp_path):
    """The originals stay where they were, so that looking there would be noticed."""
    return Path(shutil.copytree(packaged, tmp_path / "installed, with spaces"))


def test_it_serves_wherever_the_files_are(root, tmp_path, empty_cache, monkeypatch):
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    module = load(root, name="any", lazy_kernels=True)
    assert (module.f(), module.twice(np.ones(1)), module.info.cache_hit) == (1111, 2, True)

    (root / "src/second").rename(tmp_path / "apart")
    text = (root / "src/a.cc").read_bytes()
    (root / "src/b.cpp").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    monkeypatch.chdir(root)
    module = load(Path(), files="src/b.cpp", extra_include_paths=["first", tmp_path / "apart"])
    pickled = pickle.dumps(module)
    monkeypatch.chdir("/")
    assert pickle.loads(pickled).f() == 1111


@pytest.mark.parametrize(
    ("file", "text", "result", "reason"),
    [
        ("src/a.cc", "int f() { return 7; }", 7, "a.cc' changed"),
        ("src/near.h", "#define NEAR 2\n", 1112, "near.h' changed"),
        ("up.h", "#define UP 20\n", 1121, "up.h' changed"),
        ("src/second/far.h", "#define FAR 200\n", 1211, "far.h' changed"),
        ("first/far.h", "#define FAR 300\n", 1311, "first/far.h' is new"),
        ("src/optional.h", "", 11111, "optional.h' is new"),
    ],
)
def test_other_content_is_built(root, monkeypatch, file, text, result, reason):
    (root / file).write_text(text)
    with monkeypatch.context() as patch:
        patch.setenv("HOTJIT_NO_COMPILE", "1")
        with pytest.raises(hotjit.CompileError, match=f"a.hotjit' is not used: .*{reason}"):
            load(root)
    assert load(root).f() == result


def test_a_header_must_be_where_the_build_found_it(root):
    (root / "other").mkdir()
    with pytest.raises(hotjit.CompileError, match=r"'far\.h' file not found"):
        load(root, extra_include_paths=[root / "first", root / "other"])


@pytest.mark.parametrize("name", ["inner/v.h", "{old}/inner/v.h"])
def test_a_header_is_compared_along_the_way_that_the_source_names(tmp_path, name):
    def load_from(folder, includes):
        options = {"extra_include_paths": tmp_path / includes, "prebuilt": tmp_path / "file"}
        return hotjit.load(tmp_path / folder / "a.cc", **options)

    old = tmp_path / "old"
    (old / "inner").mkdir(parents=True)
    (old / "inner/v.h").write_text("#define V 1")
    (old / "a.cc").write_text(f'#include "{name.format(old=old)}"\nint f() {{ return V; }}')
    hotjit.save_module(load_from("old", "old/inner"), tmp_path / "file")
    shutil.copytree(old, tmp_path / "new")
    shutil.copytree(old / "inner", tmp_path / "apart")
    (tmp_path / "new" / name.format(old=old)).write_text("#define V 2")
    assert load_from("new", "apart").f() == 2


def test_a_variable_or_a_files_folder_may_bring_a_new_header(tmp_path, monkeypatch):
    for value, folder in enumerate("ab"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "v.h").write_text(f"#define V {value}")
    asking = '#if __has_include("v.h")\n#define V 1\n#else\n#define V 0\n#endif\n'
    for start, flags in [("#include <v.h>\n", f"-isystem {tmp_path}/a"), (asking, "")]:
        source = start + "int f() { return V; }"
        options = {"extra_cflags": flags, "prebuilt": tmp_path / "file"}
        hotjit.save_module(hotjit.load_inline(source, **options), tmp_path / "file")
        with monkeypatch.context() as patch:
            patch.setenv("CPATH", str(tmp_path / "b"))
            assert hotjit.load_inline(source, **options).f() == 1
    (tmp_path / "b/a.cc").write_text(source)
    assert hotjit.load(tmp_path / "b/a.cc", **options).f() == 1


def test_a_missing_header_is_not_taken_for_the_same(root):
    (root / "src/second/far.h").unlink()
    with pytest.raises(hotjit.CompileError, match=r"'far\.h' file not found"):
        load(root)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"extra_cflags": "-DN=2000"}, "its flags have -DN=1000, not -DN=2000"),
        ({"extra_cflags": "-DN=1000 -ffast-math"}, "its flags lack -ffast-math"),
        ({"extra_ldflags": "-lm"}, "its flags lack -lm"),
        ({"check_bounds": True}, "its flags lack -DHOTJIT_BOUNDS_CHECKS"),
        ({"functions": "f"}, "its exports are all functions, not f"),
        ({"functions": []}, "its exports are all functions, not none"),
    ],
)
def test_other_flags_or_exports_miss(root, monkeypatch, change, reason):
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    with pytest.raises(hotjit.CompileError, match=reason):
        load(root, **change)


def test_a_damaged_file_warns_and_a_missing_one_does_not(root, capfd):
    os.truncate(root / "a.hotjit", 1000)
    assert load(root).f() == 1111
    assert "a.hotjit' is cut short" in capfd.readouterr().err
    (root / "a.hotjit").unlink()
    assert (load(root).f(), capfd.readouterr().err) == (1111, "")


def test_what_the_file_lacks_is_compiled_and_can_be_saved_with_the_rest(root, tmp_path):
    module = load(root)
    assert module.twice(np.ones(1, np.int8)) == 2
    hotjit.save_module(module, root / "a.hotjit")
    moved = root.rename(tmp_path / "moved again")
    code = """
        import sys, pathlib, numpy as np, test_prebuilt
        module = test_prebuilt.load(pathlib.Path(sys.argv[1]))
        print(module.twice(np.ones(1, np.int8)), module.twice(np.ones(1)))"""
    here = Path(__file__).parent
    variables = {"HOTJIT_CACHE_DIR": tmp_path / "other", "PYTHONPATH": f"{here}:{here.parent}"}
    assert run_python(code, moved, HOTJIT_NO_COMPILE=1, **variables) == "2 2.0"


def test_a_new_instantiation_gets_no_copy_of_a_saved_ones_variable(tmp_path):
    for folder in ("old", "new"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "first.cc").write_text("int other() { return 0; }")
        (tmp_path / folder / f"{folder}.cc").write_text(
            "static long n; template <class T> T count(T by) { return n += by; }"
        )
    module = hotjit.load([tmp_path / "old/first.cc", tmp_path / "old/old.cc"])
    module.count(1)
    hotjit.save_module(module, tmp_path / "file")
    files = [tmp_path / "new/first.cc", tmp_path / "new/new.cc"]
    module = hotjit.load(files, prebuilt=tmp_path / "file")
    assert (module.info.cache_hit, module.count(1)) == (True, 1)
    with pytest.raises(hotjit.CompileError, match="second copy of the variable 'n'"):
        module.count(1.0)


def test_a_saved_variant_is_not_used_if_only_its_own_header_changed(tmp_path):
    source = '#ifdef OTHER\n#include "other.h"\n#else\n#define VALUE 1\n#endif\n'
    for value, folder in enumerate(("old", "new"), 2):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.cc").write_text(source + "int f() { return VALUE; }")
        (tmp_path / folder / "other.h").write_text(f"#define VALUE {value}")
        module = hotjit.load(tmp_path / folder / "a.cc", prebuilt=tmp_path / "file")
        assert hotjit.autotune(module.f, {"OTHER": [1]})() == value
        hotjit.save_module(module, tmp_path / "file")
    assert module.info.cache_hit
    # Nor does one request get what another has made of the same file.
    for value, folder in enumerate(("old", "new"), 2):
        module = hotjit.load(tmp_path / folder / "a.cc", prebuilt=tmp_path / "file")
        assert hotjit.autotune(module.f, {"OTHER": [1]})() == value


def test_an_archive_that_moved_must_be_the_same(tmp_path):
    def load_with(value, folder):
        (tmp_path / folder).mkdir()
        script = (
            f"echo 'int g(void) {{ return {value}; }}' | gcc -xc -c - -o g.o; ar rcD libmine.a g.o"
        )
        subprocess.run(f"{script}; sleep 0.05", shell=True, check=True, cwd=tmp_path / folder)
        source = 'extern "C" int g(); int f() { return g(); }'
        flags = f"-Wl,-L{tmp_path / folder} -lmine"
        return hotjit.load_inline(source, extra_ldflags=flags, prebuilt=tmp_path / "file")

    hotjit.save_module(load_with(1, "a"), tmp_path / "file")
    assert load_with(1, "b").info.cache_hit
    assert load_with(2, "c").f() == 2


def test_a_shared_library_is_followed_but_must_have_the_same_names(tmp_path):
    def load_with(value, file, soname):
        path = tmp_path / file
        path.parent.mkdir(exist_ok=True)
        command = ["gcc", "-xc", "-shared", "-", f"-Wl,-soname,{soname}", "-o", path]
        subprocess.run(command, input=f"int g(void) {{ return {value}; }}", text=True, check=True)
        shutil.copy(path, path.with_name(soname))
        code = """
            import hotjit, sys
            source = 'extern "C" int g(); int f() { return g(); }'
            module = hotjit.load_inline(source, extra_ldflags=sys.argv[1], prebuilt=sys.argv[2])
            print(module.f(), module.info.cache_hit)
            if module.f() == 1:
                hotjit.save_module(module, sys.argv[2])"""
        return run_python(code, path, tmp_path / "file")

    load_with(1, "old/libfast.so", "libfast.so.1")
    assert load_with(2, "new/libfast.so", "libfast.so.1") == "2 True"
    assert load_with(3, "new/libslow.so", "libslow.so.1") == "3 False"
    assert load_with(4, "new/libfast.so", "libfast.so.2") == "4 False"


def test_a_machines_search_variables_count_only_for_what_they_found(tmp_path, monkeypatch):
    def load_under(source, *folders):
        monkeypatch.setenv("CPATH", ":".join(str(tmp_path / folder) for folder in folders))
        monkeypatch.setenv("LIBRARY_PATH", os.environ["CPATH"])
        source += f"\nint f() {{ return VALUE; }} // {tmp_path}"
        return hotjit.load_inline(source, extra_ldflags="-lm", prebuilt=tmp_path / "file")

    for folder, value in {"a": 1, "b": 1, "c": 2}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "found.h").write_text(f"#define VALUE {value}")
    hotjit.save_module(load_under("#define VALUE 0", "a"), tmp_path / "file")
    assert load_under("#define VALUE 0").info.cache_hit
    hotjit.save_module(load_under("#include <found.h>", "a"), tmp_path / "file")
    assert load_under("#include <found.h>", "none", "b").info.cache_hit
    assert load_under("#include <found.h>", "c").f() == 2


def test_named_targets_must_be_there_and_a_visible_gpu_need_only_run_it(tmp_path, driver):
    for name, arch in {"wide": "sm_80,sm_90", "ptx": "compute_75", "new": "sm_86"}.items():
        hotjit.save_module(hotjit.load_inline(cuda_sources=KERNEL, arch=arch), tmp_path / name)
    code = """
        import hotjit, sys
        for name, _, arch in (case.partition(":") for case in sys.argv[3:]):
            try:
                options = {"arch": arch or None, "prebuilt": f"{sys.argv[2]}/{name}"}
                print(hotjit.load_inline(cuda_sources=sys.argv[1], **options).f())
            except hotjit.CompileError as error:
                print(str(error).rpartition("used: ")[2])"""
    variables = {"HOTJIT_CACHE_DIR": tmp_path / "other", "HOTJIT_NO_COMPILE": 1}
    cases = ["wide:sm_90", "wide:sm_86", "wide", "ptx", "new"]
    assert run_python(code, KERNEL, tmp_path, *cases, **variables, **driver).splitlines() == [
        "1",
        "its targets are sm_80 sm_90, which do not cover sm_86",
        "1",
        "1",
        "its targets are sm_86, which do not cover sm_80",
    ]
    assert run_python(code, KERNEL, tmp_path, "new", CUDA_VISIBLE_DEVICES="", **variables) == "1"
    edited = run_python(code, KERNEL + " ", tmp_path, "new", CUDA_VISIBLE_DEVICES="", **variables)
    assert edited == "the source 'cuda_sources' changed"
