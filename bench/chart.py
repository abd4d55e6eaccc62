"""Draws the cold builds of a run."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


def draw(builds: dict[str, tuple[float, float]], path: Path) -> None:
    """`builds` maps a label to hotjit's seconds and the peer's."""
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hotjit"})
    figure = Figure(figsize=(7.5, 0.6 * len(builds) + 1), layout="constrained")
    axes = figure.subplots()
    ours, theirs = zip(*builds.values(), strict=True)
    rows = range(len(builds))
    axes.hlines(rows, ours, theirs, color="#bbbbbb", zorder=1)
    axes.scatter(ours, rows, color="#d9480f", label="hotjit")
    axes.scatter(theirs, rows, color="#495057", label="the peer")
    for row, (our, their) in enumerate(builds.values()):
        axes.text((our * their) ** 0.5, row - 0.12, f"{their / our:.0f}x", ha="center")
    axes.set(xscale="log", xlabel="Seconds from an edit to a loaded module")
    axes.set(yticks=rows, yticklabels=list(builds), ylim=(len(builds) - 0.5, -0.7))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
