"""Gathers the findings in order, and prints them."""

import dataclasses
import json
import textwrap
from collections.abc import Iterator

from hotjit._doctor import cache, gpus, host, packages, toolkits, trials
from hotjit._doctor.finding import Finding

_NAME_WIDTH = 16
_STATUS_WIDTH = 9


def _examine() -> Iterator[Finding]:
    yield from packages.examine_hotjit()
    yield packages.examine_python_headers()
    yield cache.examine()
    yield cache.examine_remote()
    driver = gpus.ask_nvidia_driver()
    with trials.empty_cache():
        yield from host.examine()
        yield from toolkits.examine_cuda(driver)
        yield from toolkits.examine_hip()
        yield from toolkits.examine_arch()
    yield from gpus.examine(driver, toolkits.find("hip").targets)
    yield packages.examine_torch()
    yield packages.examine_tvm_ffi()


def _format(finding: Finding) -> str:
    facts = "  ".join(fact for fact in (finding.version, finding.path) if fact)
    lines = [facts, finding.detail, finding.fix and f"fix: {finding.fix}"]
    margin = " " * (_STATUS_WIDTH + _NAME_WIDTH)
    text = textwrap.indent("\n".join(line for line in lines if line), margin).lstrip()
    return f"{finding.status:{_STATUS_WIDTH}}{finding.name:{_NAME_WIDTH}}{text}".rstrip()


def run(as_json: bool) -> int:
    findings = []
    for finding in _examine():
        findings.append(finding)
        if not as_json:
            print(_format(finding), flush=True)
    if as_json:
        print(json.dumps([dataclasses.asdict(finding) for finding in findings], indent=2))
    return int(any(finding.status == "failed" for finding in findings))
