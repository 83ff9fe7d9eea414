"""`taxograft describe`."""

from taxograft.cli.options import DATA, AsJson, Data, open_engine
from taxograft.cli.terminal import print_json, progress_bars, say
from taxograft_models.errors import TaxograftError


def describe(data: Data = DATA, as_json: AsJson = False) -> None:
    """Have the LLM describe every edge. Resumes where it stopped."""
    with open_engine(data) as engine, progress_bars() as progress:
        report = engine.describe(progress)
    if as_json:
        print_json(report)
    else:
        say(f"Of {report.edges:,} edges, {report.described:,} were described and {report.cached:,} were in the cache.")
        for fault, count in report.rejected.items():
            say(f"{count:,} rejected: {fault}")
    if report.left:
        raise TaxograftError(f"{report.error} {report.left:,} edges are left; run this again to resume.")
    if report.rejected and not (report.described or report.cached):
        raise TaxograftError("Every reply was rejected. Try another model in TAXOGRAFT_LLM_MODEL.")
