import csv
import subprocess
import sys
from contextlib import nullcontext

import pytest

pytest.importorskip("ray", reason="needs the extra `ray`")

import pyarrow as pa
import pyarrow.parquet

from taxograft import bulk
from taxograft_models.durable import replace_file

# Small blocks, so that a short input is spread over both workers.
BULK = "import taxograft.bulk, taxograft.cli; taxograft.bulk.BLOCK_CONCEPTS = 8; taxograft.cli.main()"
NAMES = ["cheddar", "=1+1", "007", "crème fraîche", "click here", *(f"tea number {number}" for number in range(35))]


@pytest.fixture
def candidates(tmp_path):
    """The same ones as CSV and as Parquet."""
    rows = [{"name": name, "definition": 'a "hot",\ndrink' if at % 3 else None} for at, name in enumerate(NAMES)]
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows), tmp_path / "in.parquet")
    with (tmp_path / "in.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    return tmp_path / "in"


def table_of(file):
    """The rows, and apart from them the probabilities, whose last digit may be rounded either way."""
    with file.open(encoding="utf-8-sig", newline="") as text:
        rows = list(csv.DictReader(text))
    return rows, [float(row.pop("probability") or -1) for row in rows]


def test_bulk_results_equal_the_single_process_ones(command, data, candidates, tmp_path):
    replace_file(data / "cache/tuned/earlier/encoder.onnx", b"")  # A fine-tuned model nests its cache.
    options = ["--data", data, "--screen", "--threshold", "0", "-k", "3"]
    command("expand", f"{candidates}.csv", "-o", tmp_path / "single.csv", *options)
    arguments = ["bulk", "expand", f"{candidates}.parquet", "-o", tmp_path / "bulk.csv", "--workers", "2", *options]
    subprocess.run([sys.executable, "-c", BULK, *arguments], check=True, timeout=600)
    rows, probabilities = table_of(tmp_path / "single.csv")
    assert len(rows) == 1 + 3 * (len(NAMES) - 1)
    assert table_of(tmp_path / "bulk.csv") == (rows, pytest.approx(probabilities, abs=2e-4))


def test_csv_becomes_typed_parquet(command, data, engine, candidates, tmp_path, monkeypatch):
    """Without the cost of a second Ray: the job runs on this engine."""

    def distribute(engine, job, blocks, cluster, for_csv):
        return [job.table(engine, block, for_csv) for block in blocks]

    monkeypatch.setattr(bulk, "_connected", nullcontext)
    monkeypatch.setattr(bulk, "_distribute", distribute)
    command("bulk", "enter", f"{candidates}.csv", "-o", tmp_path / "out.parquet", "--data", data)
    columns = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    verdicts = engine.enter(NAMES)
    assert (columns["name"], columns["verdict"]) == (NAMES, [verdict.verdict for verdict in verdicts])
    assert columns["probability"] == pytest.approx([verdict.probability for verdict in verdicts], abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["enter", "in.csv", "-o", "out.txt"], r"\.csv or \.parquet"),
        (["enter", "in.csv", "-o", "in.csv"], "both the input and the output"),
        (["enter", "in.csv", "-o", "out.csv", "--screen"], "bulk expand"),
        (["enter", "nameless.parquet", "-o", "out.csv"], "no column called name.*label"),
        (["enter", "damaged.parquet", "-o", "out.csv"], "cannot be read as Parquet"),
        (["expand", "in.csv", "-o", "out.csv", "--within", "nowhere"], "nowhere"),
    ],
)
def test_a_bad_job_is_refused_before_ray_starts(command, data, candidates, tmp_path, monkeypatch, arguments, named):
    monkeypatch.chdir(tmp_path)
    pyarrow.parquet.write_table(pa.table({"label": ["brie"]}), "nameless.parquet")
    (tmp_path / "damaged.parquet").write_bytes(b"name\nbrie\n")
    with pytest.raises(SystemExit, match=named):
        command("bulk", *arguments, "--data", data)
    assert not list(tmp_path.glob("*out*"))
