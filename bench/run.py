"""Time hotjit beside apache-tvm-ffi and torch, on the same sources, in one run. It needs no GPU."""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import workloads
from real_sources import SOURCES, Source

LANGUAGES = {"cpp": "C++", "cuda": "CUDA"}
PEERS = {
    "hotjit": "tvm_ffi.cpp",
    "hotjit.tvm_ffi": "tvm_ffi.cpp",
    "hotjit.torch": "torch.utils.cpp_extension",
}
CHARTED = ("rmsnorm.cu", "gemm.cu", "softmax.cu")
TIME_IMPORT = (
    "import time; t = time.perf_counter(); import hotjit; print([time.perf_counter() - t])"
)


def spell(seconds: float) -> str:
    if seconds < 1e-4:
        return f"{seconds * 1e9:,.0f} ns"
    if seconds < 1:
        return f"{seconds * 1e3:.{1 if seconds < 0.1 else 0}f} ms"
    return f"{seconds:.{2 if seconds < 10 else 1}f} s"


def spell_bytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


def spell_ratio(ours: float, theirs: float) -> str:
    ratio = theirs / ours
    return f"{ratio:.{1 if ratio < 9.95 else 0}f}x"


def size_of_preludes(cache: Path) -> int:
    return sum(path.stat().st_size for path in cache.glob("hotjit/*/entries/*/*/*.pch"))


def print_cells(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def begin_section(title: str, parts: set[str]) -> None:
    """`parts` are those of its parts that were chosen."""
    if parts:
        print(f"\n## {title}")


def begin_table(*titles: str) -> None:
    print()
    print_cells(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


class Run:
    def __init__(self, scratch: Path, rounds: int) -> None:
        self.scratch = scratch
        self.rounds = rounds
        self.cache = self.empty_cache()
        self.cold_builds: dict[str, tuple[float, float]] = {}
        self.peaks: dict[str, tuple[float, float, float]] = {}

    def empty_cache(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def python(self, *arguments: str, cache: Path | None = None) -> Any:
        cache = cache or self.cache
        environment = os.environ | {
            "HOTJIT_CACHE_DIR": str(cache / "hotjit"),
            "HOTJIT_REMOTE": "",
            "TVM_FFI_CACHE_DIR": str(cache / "tvm-ffi"),
            "TVM_FFI_CUDA_ARCH_LIST": workloads.ARCH,
            "TORCH_EXTENSIONS_DIR": str(cache / "torch"),
            "TORCH_CUDA_ARCH_LIST": workloads.ARCH,
        }
        return json.loads(subprocess.check_output([sys.executable, *arguments], env=environment))

    def script(self, name: str, *arguments: str, cache: Path | None = None) -> Any:
        return self.python(str(Path(__file__).with_name(name)), *arguments, cache=cache)

    def measure(self, *arguments: str, cache: Path | None = None) -> Any:
        return self.script("measure.py", *arguments, cache=cache)

    def build(self, loader: str, language: str, count: int, cache: Path) -> list[float]:
        sources = [workloads.fresh_source(loader, language) for _ in range(count)]
        return self.measure("loads", loader, language, *sources, cache=cache)

    def report(self, work: str, ours: float, theirs: float) -> None:
        print_cells(work, spell(ours), spell(theirs), spell_ratio(ours, theirs))

    @functools.cached_property
    def nvrtc(self) -> str:
        findings = self.python("-m", "hotjit", "doctor", "--json")
        (path,) = (finding["path"] for finding in findings if finding["name"] == "NVRTC")
        return str(path)

    def real_source(self, source: Source) -> None:
        # This cache starts with only the headers that every source gets.
        cache = self.empty_cache()
        self.build("hotjit", "cuda" if source.is_cuda else "cpp", 1, cache)
        first, peak = self.measure("real_loads", source.file, "1", cache=cache)
        new, warm, floors, theirs = [], [], [], []
        for _ in range(self.rounds):
            theirs.append(source.time_peer())
            in_new, *later, _ = self.measure("real_loads", source.file, "4", cache=cache)
            new.append(in_new)
            warm += later
            floors += self.measure("real_floor", source.file, self.nvrtc, cache=cache)
        peer, cold = median(theirs), median(warm)
        print_cells(
            source.title,
            *map(spell, (cold, median(floors), peer)),
            spell_ratio(cold, peer),
            *map(spell, (median(new), first)),
            *map(spell_bytes, (peak, size_of_preludes(cache))),
        )
        if source.file in CHARTED:
            self.cold_builds[source.title.replace("`", "")] = (cold, peer)

    def torch_spellings(self) -> None:
        begin_table("How a CUDA file includes torch", "Cold", "Against the first")
        medians = self.measure("torch_spellings", str(self.scratch))
        first = next(iter(medians.values()))
        for spelling, seconds in medians.items():
            print_cells(spelling, spell(seconds), spell_ratio(first, seconds))

    def builds(self, ours: str, language: str) -> None:
        """The peers have no state to warm, so one series of their builds serves for all rows."""
        firsts, new, warm, theirs = [], [], [], []
        for number in range(self.rounds):
            # torch's prelude is made only once, for the time that it takes.
            if number == 0 or ours != "hotjit.torch":
                cache = self.empty_cache()
                firsts.append(self.measure("first_load_and_peak", ours, language, cache=cache))
            new.append(self.measure("first_load_and_peak", ours, language, cache=cache))
            warm += self.build(ours, language, 6, cache)[1:]
            theirs += self.build(PEERS[ours], language, 1, cache)
        first, first_peak = map(median, zip(*firsts, strict=True))
        in_new, peak = map(median, zip(*new, strict=True))
        name, peer = f"`{ours}`, {LANGUAGES[language]}", median(theirs)
        self.report(f"{name}: cold", median(warm), peer)
        if (ours, language) == ("hotjit", "cuda"):
            floor = median(self.measure("nvrtc_alone", self.nvrtc))
            self.report("Its floor: NVRTC alone", floor, peer)
        self.report(f"{name}: cold, new process", in_new, peer)
        self.report(f"{name}: very first", first, peer)
        self.cold_builds[name.replace("`", "")] = (median(warm), peer)
        self.peaks[name] = (peak, first_peak, size_of_preludes(cache))

    def hit(self, work: str, ours: str, language: str, start: str = "") -> None:
        source = start + workloads.fresh_source(ours, language)
        # The loaders take turns, so that drift hits both. The first turn builds.
        turns = [
            [self.measure("hit", loader, language, source)[0] for loader in (ours, PEERS[ours])]
            for _ in range(2 + self.rounds)
        ]
        self.report(work, *map(median, zip(*turns[1:], strict=True)))

    def module_files(self) -> None:
        source = workloads.fresh_source("hotjit", "cuda")
        file = str(self.scratch / "module.hotjit")
        self.measure("module_file", "save", file, source)
        turns = [
            [
                *self.measure("module_file", "alone", file, source, cache=self.empty_cache()),
                *self.measure("module_file", "prebuilt", file, source, cache=self.empty_cache()),
                *self.measure("hit", PEERS["hotjit"], "cuda", source),
            ]
            for _ in range(2 + self.rounds)
        ]
        alone, prebuilt, peer = map(median, zip(*turns[1:], strict=True))
        self.report("A module file, CUDA, against a hit", alone, peer)
        self.report("The same as `prebuilt`", prebuilt, peer)

    def hits(self, with_torch: bool) -> None:
        self.hit("Hit, C++", "hotjit", "cpp")
        self.hit("Hit, CUDA", "hotjit", "cuda")
        self.hit("Hit, CUDA with CUB", "hotjit", "cuda", "#include <cub/cub.cuh>")
        self.hit("Hit, `hotjit.tvm_ffi`, CUDA", "hotjit.tvm_ffi", "cuda")
        if with_torch:
            self.hit("Hit, `hotjit.torch`, C++", "hotjit.torch", "cpp")

    def calls(self) -> None:
        for work, medians in self.measure("calls").items():
            self.report(work, *medians)

    def projects(self, with_torch: bool) -> None:
        def folder() -> str:
            return tempfile.mkdtemp(dir=self.scratch)

        begin_table("Work in a project", "hotjit", "Against", "Ratio")
        rounds = str(self.rounds)
        rows = self.measure("project", "edits", folder(), rounds)
        turns = [
            [self.measure("project", "like_files", folder(), "8", cores) for cores in "21"]
            for _ in range(self.rounds)
        ]
        rows["Eight like files: two cores, against one"] = map(median, zip(*turns, strict=True))
        rows |= self.measure("project", "first_launch", rounds)
        if with_torch:
            rows |= self.measure("project", "setup_py", folder(), rounds)
        for work, medians in rows.items():
            self.report(work, *medians)
        begin_table("Like files", "Build", "The compilers' peak memory, added up")
        for count in (4, 32):
            seconds, peak = self.measure("like_files_and_peak", folder(), str(count))
            print_cells(count, spell(seconds), spell_bytes(peak))

    def templates(self) -> None:
        begin_table("Work with templates", "hotjit", "Against", "Ratio")
        for work, medians in self.script("templates.py").items():
            self.report(work, *medians)

    def operators(self) -> None:
        begin_table("Work with operators", "hotjit", "Against", "Ratio")
        for work, medians in self.script("operators.py").items():
            self.report(work, *medians)

    def batches(self) -> None:
        begin_table("1,000 variants", "`build_many`", "One by one", "Ratio", "Memory", "Later")
        for language, title in LANGUAGES.items():
            (alone, *_), (rate, *peaks) = (
                self.script("batch.py", language, way, "1000", cache=self.empty_cache())
                for way in ("loop", "build_many")
            )
            rates = f"{rate:.1f}/s", f"{alone:.1f}/s", spell_ratio(alone, rate)
            print_cells(title, *rates, *map(spell_bytes, peaks))

    def large_cache(self) -> None:
        begin_table("Entries in the cache", "Hit", "Build", "`cache stats`")
        for count in (10, 100_000):
            seconds = self.script("cache_size.py", str(count), cache=self.empty_cache())
            print_cells(f"{count:,}", *map(spell, seconds))

    def footprint(self) -> None:
        begin_table("Kernels in one source", "Build", "For each", "Peak memory")
        for count in (10, 100, 1000):
            seconds, peak = self.measure("many_kernels", str(count))
            print_cells(f"{count:,}", spell(seconds), spell(seconds / count), spell_bytes(peak))
        imports = [self.python("-c", TIME_IMPORT)[0] for _ in range(5 * self.rounds)]
        print(f"\n`import hotjit` takes {spell(median(imports))}.")


def main() -> None:
    parts = ["real", *PEERS, "spellings", "hits", "calls", "templates", "operators"]
    parts += ["projects", "footprint", "batches", "cache"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out torch's slow builds")
    parser.add_argument("--only", choices=parts, action="append", help="a part to run")
    parser.add_argument("--rounds", type=int, default=3, help="samples of each slow row")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the cold builds")
    arguments = parser.parse_args()
    with_torch = {"hotjit.torch", "spellings"}
    chosen = set(arguments.only or parts) - (with_torch if arguments.quick else set())
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    with tempfile.TemporaryDirectory() as directory:
        run = Run(Path(directory), arguments.rounds)
        begin_section("Real kernels", chosen & {"real"})
        if "real" in chosen:
            begin_table(
                "Source", "Cold", "Floor", "Peer", "Ratio", "New process", "First", "Peak", "Disk"
            )
            for source in SOURCES.values():
                run.real_source(source)
        begin_section(
            "Small kernels, hits and calls", chosen & {*PEERS, "hits", "calls", "spellings"}
        )
        if chosen & {*PEERS, "hits", "calls"}:
            begin_table("Work", "hotjit", "Peer", "Ratio")
        for ours in filter(chosen.__contains__, PEERS):
            for language in LANGUAGES:
                run.builds(ours, language)
        if "hits" in chosen:
            run.hits(with_torch=not arguments.quick)
            run.module_files()
        if "calls" in chosen:
            run.calls()
        if "spellings" in chosen:
            run.torch_spellings()
        if run.peaks:
            begin_table("The compiler's peak memory", "Cold", "Very first", "Disk")
        for name, peaks in run.peaks.items():
            print_cells(name, *map(spell_bytes, peaks))
        begin_section("Templates and operators", chosen & {"templates", "operators"})
        if "templates" in chosen:
            run.templates()
        if "operators" in chosen:
            run.operators()
        begin_section("Projects", chosen & {"projects", "footprint"})
        if "projects" in chosen:
            run.projects(with_torch=not arguments.quick)
        if "footprint" in chosen:
            run.footprint()
        begin_section("Many variants and a large cache", chosen & {"batches", "cache"})
        if "batches" in chosen:
            run.batches()
        if "cache" in chosen:
            run.large_cache()
    if arguments.chart and run.cold_builds:
        import chart

        chart.draw(run.cold_builds, arguments.chart)


if __name__ == "__main__":
    main()
