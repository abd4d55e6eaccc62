"""What a build says of itself: on a terminal, with `verbose`, and to the logger."""

import logging
import re

import hotjit
import pytest
from support.cache import returning
from support.processes import ENDLESS, ENDLESS_FLAGS, python, run, run_on_terminal

UNUSED = "int f() { int unused; return 1; }"
KERNEL = "__global__ void kernel(int* x) { *x = 1; }"
RED_ERROR = "\033[1;31merror: \033[0m"


@pytest.fixture
def records():
    kept = []
    handler = logging.Handler()
    handler.emit = lambda record: kept.append((record.levelname, record.getMessage()))
    logger = logging.getLogger("hotjit")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    yield kept
    logger.removeHandler(handler)
    logger.setLevel(logging.NOTSET)


def test_the_logger_hears_of_a_miss_its_stages_and_a_hit(records, empty_cache, capfd):
    for _ in range(2):
        path = hotjit.build_inline(cuda_sources=KERNEL, arch="sm_90", name="100%s").path
    (level, built), (_, hit) = records
    assert level == "INFO"
    total, stages = re.fullmatch(
        rf"100%s: built \(not in the cache\) in (\S+) ms \((.*)\): {re.escape(path)}", built
    ).groups()
    times = dict(re.findall(r"([a-z][a-z ]*) (\S+) ms", stages))
    assert list(times) == [
        "starting",
        "parsing",
        "precompiling headers",
        "compiling host code",
        "compiling device code",
        "linking",
    ]
    assert sum(map(float, times.values())) <= float(total) + 1
    assert re.fullmatch(rf"100%s: cache hit in \S+ ms: {re.escape(path)}", hit)
    assert capfd.readouterr().err == ""


def test_the_logger_hears_of_a_batch_and_of_the_compilers_warnings(records, unseen):
    hotjit.build_many(
        [{"cpp_sources": UNUSED + unseen, "extra_cflags": "-Wall", "name": name} for name in "ab"]
    )
    messages = [message for _, message in records]
    assert sum("unused variable 'unused'" in message for message in messages) == 2
    assert sorted(message[0] for message in messages if message[1] == ":") == ["a", "b"]


def test_a_warning_goes_to_the_logger_instead_of_stderr(records, empty_cache, capfd):
    empty_cache.write_text("not a folder")
    with pytest.raises(hotjit.CompileError):
        hotjit.load_inline("int f() { return oops; }")
    (level, message), (_, failure) = records
    assert re.match(r"\w{8}: failed to build .* after starting .*, parsing", failure)
    assert level == "WARNING"
    assert str(empty_cache) in message
    assert capfd.readouterr().err == ""


def test_the_logger_hears_why_clang_built_the_device_code(records):
    source = """template <class F> __global__ void k(F f) { f(); }
        void run() { k<<<1, 1>>>([] __device__ {}); }"""
    info = hotjit.build_inline(cuda_sources=source, arch="sm_90", name="m")
    assert records[0][1] == f"m: Clang built the device code, because of {info.fallback_reason}"


def test_verbose_prints_the_stages(capfd, unseen):
    hotjit.load_inline(returning(1) + unseen, verbose=True)
    assert re.search(r"compiling host code \S+ ms, linking \S+ ms\)", capfd.readouterr().err)


def test_only_a_terminal_is_told_what_a_slow_build_does():
    hotjit.build_inline(returning(1), extra_cflags=ENDLESS_FLAGS)
    code = f"""
        import hotjit, sys
        try:
            hotjit.build_inline(sys.argv[1], extra_cflags="{ENDLESS_FLAGS}", name="slow")
        except hotjit.CompileError:
            pass"""
    command = python(code, ENDLESS)
    shown = run_on_terminal(command, HOTJIT_MAX_BUILD_SECONDS=3)
    assert shown.startswith("hotjit: slow: parsing, 2 s\033[K\r")
    assert shown.endswith("\r\033[K")
    assert run(command, HOTJIT_MAX_BUILD_SECONDS=3)[1] == ""


@pytest.mark.parametrize(
    ("environment", "is_colored"),
    [({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_diagnostics_are_colored_on_a_terminal(environment, is_colored):
    code = f"""
        import hotjit
        hotjit.build_inline("{UNUSED}", extra_cflags="-Wall", verbose=True)
        try:
            hotjit.build_inline('int f() {{ return oops; }}  // note: not one')
        except hotjit.CompileError as error:
            assert "\\033" not in str(error) + error.log
            raise"""
    shown = run_on_terminal(python(code), status=1, **environment)
    assert (f"{RED_ERROR}use of undeclared identifier 'oops'" in shown) == is_colored
    assert ("\033[1;35mwarning: \033[0munused variable" in shown) == is_colored
    assert ("\033[1;32m^" in shown) == is_colored
    assert "| int f() { return oops; }  // note: not one" in shown


def test_the_command_colors_its_errors_on_a_terminal_only(tmp_path):
    (tmp_path / "bad.cc").write_text("int f() { return oops; }")
    command = python("from hotjit.__main__ import main; main()", "build", tmp_path / "bad.cc")
    assert RED_ERROR in run_on_terminal(command, status=1)
    assert "\033" not in run(command, status=1)[1]
