"""The command line of `hotjit doctor`."""

import argparse


def _run(arguments: argparse.Namespace) -> int:
    # The other commands need not wait for these imports.
    from hotjit._doctor import report

    return report.run(arguments.json)


def define(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It fails only if a trial build fails with a toolchain that was found."
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_run)
