"""An entry follows what the linker and Clang really read, and a module gets its own libraries."""

import subprocess
from pathlib import Path

import hotjit
import pytest
from support import toolkit
from support.processes import run_python

SOURCE = 'extern "C" int g(); int f() { return g(); }'


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shell(commands):
    """`object N FILE` makes an object whose g returns N. Files get old enough to be trusted."""
    make = 'object() { echo "int g(void) { return $1; }" | gcc -xc -fPIC -c - -o "$2"; }'
    subprocess.run(["bash", "-ec", f"{make}\n{commands}\nsleep 0.05"], check=True)


def load(flags):
    module = hotjit.load_inline(SOURCE, extra_ldflags=flags.replace("$PWD", str(Path.cwd())))
    return module.f(), module.info.cache_hit


def load_in_a_new_process(flags):
    code = """import hotjit, sys
module = hotjit.load_inline(sys.argv[1], extra_ldflags=sys.argv[2])
print(module.f(), module.info.cache_hit)"""
    return run_python(code, SOURCE, flags)


IN_B = "mkdir a b; object 1 g.o; ar rc b/libz1.a g.o"
NEW_IN_A = "object 2 g.o; ar rc a/libz1.a g.o"


@pytest.mark.parametrize(
    ("flags", "before", "change"),
    [
        ("libz1.a", "object 1 g.o; ar rcT libz1.a g.o", "object 2 g.o"),
        ("-Wl,@$PWD/list", "object 1 1.o; object 2 2.o; echo 1.o > list", "echo 2.o > list"),
        ("-Xlinker @list", "object 1 g.o; echo @more > list; echo g.o > more", "object 2 g.o"),
        (
            "script",
            "object 1 1.o; object 2 2.o; echo 'INPUT(1.o)' > script",
            "sed -i s/1/2/ script",
        ),
        ("-Wl,-L$PWD/a -Wl,-L$PWD/b -lz1", IN_B, NEW_IN_A),
        ("-Wl,--library-path=a,-L,b,--library=z1", IN_B, NEW_IN_A),
        ("-La -Lb -Wl,-Bstatic,-lz1,-Bdynamic", IN_B, NEW_IN_A),
        ("-La -Lb -Wl,-Bstatic -lz1 -Wl,-Bdynamic", IN_B + "; touch a/libz1.so", NEW_IN_A),
        (
            "link/../g.o",
            "mkdir -p a/b; ln -s a/b link; object 1 a/g.o; object 9 g.o",
            "object 2 a/g.o",
        ),
        ("g.o", "object 1 1.o; object 2 2.o; ln -s 1.o g.o", "ln -sf 2.o g.o"),
        ("'a\\b: #\n.o'", "object 1 'a\\b: #\n.o'", "object 2 'a\\b: #\n.o'"),
        ("--config=$PWD/a.cfg", "object 1 1.o; object 2 2.o; echo 1.o > a.cfg", "echo 2.o > a.cfg"),
    ],
)
def test_a_change_to_what_the_link_finds_rebuilds(flags, before, change):
    shell(before)
    assert [load(flags), load(flags)] == [(1, False), (1, True)]
    shell(change)
    assert [load(flags), load(flags)] == [(2, False), (2, True)]


def library(value, path, soname):
    return f"object {value} g.o; mkdir -p $(dirname {path}); gcc -shared g.o -o {path} {soname}"


def test_a_shared_library_rebuilds_when_it_is_retargeted_and_not_when_its_code_changes():
    def install(value, version):
        name = f"libz2.so.{version}"
        shell(
            library(value, f"lib/{name}", f"-Wl,-soname,{name}") + f"; ln -sf {name} lib/libz2.so"
        )
        return load_in_a_new_process("-Llib -lz2")

    assert [install(1, 1), install(2, 1), install(3, 2)] == ["1 False", "2 True", "3 False"]


@pytest.mark.parametrize("linked", ["", "-Wl,--build-id=none", "-Wl,-soname,lib{}.so"])
def test_a_second_library_under_one_soname_is_refused_and_a_copy_is_not(request, linked):
    name = f"z3{request.node.callspec.indices['linked']}"
    for value, folder in ((1, "a"), (2, "b")):
        shell(library(value, f"{folder}/lib{name}.so", linked.format(name)))
    shell("cp -r a copy")
    assert load(f"-La -l{name}")[0] == load(f"-Lcopy -l{name}")[0] == 1
    with pytest.raises(RuntimeError, match=rf"b/lib{name}\.so' as .* loaded another .*/a/lib"):
        load(f"-Lb -l{name}")
    shell(f"mv b/lib{name}.so a")
    with pytest.raises(RuntimeError, match="loaded an earlier version of that file"):
        load(f"-La -l{name}")


def test_that_holds_for_a_name_that_starts_like_a_vendors():
    shell(library(1, "a/libcublas_mine.so", "") + "; " + library(2, "b/libcublas_mine.so", ""))
    assert load("-La -lcublas_mine")[0] == 1
    with pytest.raises(RuntimeError, match="loaded another library of that name"):
        load("-Lb -lcublas_mine")


def test_a_library_that_only_the_linker_was_told_of_is_found_again():
    shell(library(4, "lib/libz4.so", ""))
    assert load("-Wl,-Llib,-lz4") == (4, False)


def test_a_configuration_file_and_those_that_it_names_are_followed():
    Path("flags").write_text("@more\n")
    for value in (1, 2):
        Path("more").write_text(f"-DVALUE={value}\n")
        flag = f"--config={Path.cwd()}/flags"
        assert hotjit.load_inline("int f() { return VALUE; }", extra_cflags=flag).f() == value


def test_an_embedded_file_is_that_of_the_working_directory(tmp_path, monkeypatch):
    source = """int f() {
        #if __has_embed("data")
          return (
        #embed "data"
          );
        #endif
          return 0;
        }"""
    results = []
    for folder, content in enumerate([None, b"\1", b"\2", b"\1", None]):
        (tmp_path / str(folder)).mkdir()
        monkeypatch.chdir(tmp_path / str(folder))
        if content:
            Path("data").write_bytes(content)
        module = hotjit.load_inline(source)
        results.append((module.f(), module.info.cache_hit))
    assert results == [(0, False), (1, False), (2, False), (1, True), (0, True)]


def test_a_file_that_an_assembler_macro_names_is_followed(tmp_path):
    source = rf"""asm(R"(.macro embed file
        blob: .incbin "\file"
        .endm
        .pushsection .rodata; embed {tmp_path}/data; .popsection)");
        extern "C" const char blob;
        int f() {{ return blob; }}"""
    for value in (1, 2):
        Path("data").write_bytes(bytes([value]))
        assert hotjit.load_inline(source).f() == value


def test_a_header_that_takes_the_place_of_a_folder_rebuilds():
    shell("mkdir -p a/value b; echo 1 > b/value")
    options = {"cpp_sources": "int f() { return\n#include <value>\n; }", "extra_cflags": "-Ia -Ib"}
    assert hotjit.load_inline(**options).f() == 1
    shell("touch a/value/more")
    assert hotjit.load_inline(**options).info.cache_hit
    shell("rm -r a/value; echo 2 > a/value")
    assert hotjit.load_inline(**options).f() == 2


VERSIONED = r"""
cat > g.c <<'END'
int old_g(void) { return 1; }
int new_g(void) { return 2; }
__asm__(".symver old_g, g@V1; .symver new_g, g@@V2");
END
echo 'V1 {}; V2 {} V1;' > versions
gcc -shared -fPIC g.c -Wl,--version-script=versions"""
THROUGH_AN_ARCHIVE = """
echo 'int h(void); int g(void) { return h(); }' | gcc -xc -fPIC -c - -o g.o; ar rc libfirst.a g.o
echo 'int h(void) { return 2; }' | gcc -xc -shared -fPIC -"""


@pytest.mark.parametrize(
    ("name", "command", "flags"),
    [
        ("versioned", VERSIONED, ""),
        ("old_hash", VERSIONED + " -Wl,--hash-style=sysv", ""),
        ("indirect", THROUGH_AN_ARCHIVE, "-lfirst"),
    ],
    ids=["versioned", "old_hash", "indirect"],
)
def test_the_link_finds_the_symbol_that_the_systems_linker_would(name, command, flags):
    """The linker is shown only excerpts of shared libraries."""
    shell(f"{command} -o lib{name}.so")
    assert load(f"-L$PWD {flags} -l{name}") == (2, False)


SHARED = "object {value} g.o; gcc -shared g.o -o libg.so"
# libg finds libh only through the module's run path.
CHAIN = """object {value} g.o; objcopy --redefine-sym g=h g.o; gcc -shared g.o -o libh.so
    echo 'int h(void); int g(void) {{ return h(); }}' | gcc -xc -shared - -L. -lh -o libg.so"""
VERSIONED = "echo 'V1 {{ g; }};' > map; " + SHARED + " -Wl,--version-script=map"


@pytest.mark.parametrize(
    ("make", "flags"),
    [
        (SHARED + " -Wl,-soname,libg.so", "-L{0} -lg -Wl,-rpath,/none:{0}"),
        (VERSIONED, "{0}/libg.so"),
        (CHAIN, "-L{0} -lg -Wl,--disable-new-dtags"),
    ],
)
def test_a_library_in_site_packages_is_taken_from_the_callers_environment(make, flags, unseen):
    code = """import hotjit, sys
for _ in range(2):
    module = hotjit.load_inline(sys.argv[1], extra_ldflags=sys.argv[2], build_directory="copy")
print(module.f(), module.info.key)"""

    def run_in(environment, value, **variables):
        folder = Path(environment, "site-packages/p").absolute()
        shell(f"mkdir -p {folder}; cd {folder}; {make.format(value=value)}")
        return run_python(code, SOURCE + unseen, flags.format(folder), **variables).split()

    _, key = run_in("first", 1)
    assert run_in("a/longer/second", 2, HOTJIT_NO_COMPILE=1) == ["2", key]
    # It may be loaded without hotjit.
    assert "first" not in toolkit.run("ldd", "copy/module.so")


def test_a_module_that_cannot_be_given_new_paths_is_built_again():
    results = []
    for value in (1, 2, 2):
        folder = Path(f"{value}/site-packages").absolute()
        shell(f"mkdir -p {folder}; cd {folder}; {SHARED.format(value=value)}")
        Path("map").write_text("{ local: hotjit_room*; };")
        results.append(load_in_a_new_process(f"-L{folder} -lg -Wl,--version-script=map"))
    assert results == ["1 False", "2 False", "2 True"]


def test_a_build_accepts_a_symbol_that_has_only_an_old_version():
    source = """asm(".symver old_yield, pthread_yield@GLIBC_2.2.5");
        extern "C" int old_yield(); int f() { return old_yield(); }"""
    assert [hotjit.build_inline(source).cache_hit for _ in range(2)] == [False, True]


def test_an_archive_in_site_packages_travels_only_if_it_is_the_same():
    for environment, value in {"a": 1, "b": 1, "c": 2}.items():
        folder = f"{environment}/site-packages"
        shell(f"mkdir -p {folder}; object {value} g.o; ar rcD {folder}/libg.a g.o")
    results = [load(f"$PWD/{environment}/site-packages/libg.a") for environment in "abc"]
    assert results == [(1, False), (1, True), (2, False)]
