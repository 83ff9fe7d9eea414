"""`taxograft train` and `evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taxograft.cli.options import DATA, AsJson, Data, open_engine
from taxograft.cli.terminal import print_json, progress_bars, say
from taxograft_models.recipe import EFFORTS

if TYPE_CHECKING:
    from taxograft.evaluation import Figures

EFFORT = "|".join(EFFORTS)


def train(
    data: Data = DATA,
    effort: Annotated[str, typer.Option(metavar=EFFORT, help="How long to train.")] = "standard",
    force: Annotated[bool, typer.Option("--force", help="Replace the trained model even by a worse one.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train on the taxonomy. A running server takes the new model."""
    with open_engine(data) as engine, progress_bars() as progress:
        report = engine.train(effort, force=force, progress=progress)
    if as_json:
        print_json(report)
        return
    if report.validation_mrr is not None and report.current_mrr is not None:
        say(f"Validation MRR: {report.validation_mrr:.3f}, against {report.current_mrr:.3f} before.")
    say("Trained. The better model is in use." if report.adopted else "The current model is better, and stays.")


def evaluate(
    data: Data = DATA,
    cases: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help='JSON Lines: {"name", "definition"?, "positions": [[parent, child]]}.'),
    ] = None,
    effort: Annotated[
        str | None,
        typer.Option(metavar=EFFORT, help="Train on the rest first. Default: standard, if a trained model is in use."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure placement on held-out concepts, or on your own cases."""
    with open_engine(data) as engine, progress_bars() as progress:
        figures = engine.evaluate(cases, effort=effort, progress=progress)
    if as_json:
        print_json(figures)
    else:
        _print_table(figures)


def _print_table(figures: Figures) -> None:
    methods = list(figures)
    columns = [(kind, method) for kind in figures[methods[0]] for method in methods]
    rows = [["", *(kind for kind, _ in columns)], ["", *(method for _, method in columns)]]
    for metric in figures[methods[0]]["total"]:
        spelling = {"concepts": ",.0f", "mr": ",.1f"}.get(metric, ".3f")
        rows.append([metric, *(format(figures[method][kind][metric], spelling) for kind, method in columns)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        say("  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]))
