"""The regret plot. Importing this needs matplotlib, which is the `plot` extra."""

import warnings
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from longarm_simulator.score import LearnerComparison
from longarm_table_reader.display import printable


def save_plot(comparison: LearnerComparison, path: Path) -> None:
    figures = comparison.as_json()
    rounds = figures["curve_rounds"]
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(8, 4.5), dpi=150, layout="constrained")
        axes = figure.subplots()
        for learner in figures["learners"]:
            axes.plot(rounds, learner["curve"], label=printable(learner["label"]))
        axes.plot(rounds, figures["uniform"]["curve"], "--", color="grey", label="uniform play")
        axes.axhline(0, color="black", linewidth=0.8, label="best arm")
        axes.set(title=printable(figures["scenario"]), xlabel="Round", ylabel="Regret so far")
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(x=0)
        axes.legend(frameon=False)
        figure.savefig(path)
