import csv
import io
import json
import socket
import subprocess
import sys
import time

import httpx
import pytest

import taxograft as package


def test_help_loads_nothing_heavy():
    script = "import sys, taxograft.cli; print(*{'numpy', 'torch', 'sqlalchemy', 'fastapi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_every_public_name_can_be_imported():
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__


def test_an_error_is_one_line_and_leaves_no_folder(taxograft, tmp_path):
    result = taxograft("export", cwd=tmp_path)
    assert (result.returncode, result.stdout, list(tmp_path.iterdir())) == (1, "", [])
    assert result.stderr.startswith("Error: There is no data folder")


def test_import_prints_json(command, shop_file, data):
    assert json.loads(command("import", shop_file, "--data", data, "--json"))["concepts"] == 16


def test_enter_streams_csv_that_a_spreadsheet_will_not_run(command, data):
    rows = list(csv.DictReader(io.StringIO(command("enter", "-", "--data", data, stdin="cheddar\n=1+1\n"))))
    assert [row["name"] for row in rows] == ["cheddar", "'=1+1"]
    assert (rows[0]["verdict"], rows[0]["existing_id"]) == ("duplicate", "P008")


def test_expand_writes_json_lines_for_more_than_one_batch(command, data, tmp_path):
    names = [f"cheese {number}" for number in range(150)]
    (tmp_path / "in.txt").write_text("\n".join(names))
    command("expand", tmp_path / "in.txt", "--data", data, "-k", 2, "-o", tmp_path / "out.jsonl")
    results = [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    assert [(result["name"], len(result["positions"])) for result in results] == [(name, 2) for name in names]


def test_evaluate_reads_cases_and_names_a_bad_line(command, data, tmp_path):
    cases = tmp_path / "cases.jsonl"
    cases.write_text('{"name": "green tea", "positions": [["P016", null]]}\n')
    table = [line.split() for line in command("evaluate", "--data", data, "--cases", cases).splitlines()]
    assert ["mrr", *["1.000"] * 4] in table
    cases.write_text('\n{"name": "green tea", "positions": [["P099", null]]}\n')
    with pytest.raises(SystemExit, match=r"line 2.*P099"):
        command("evaluate", "--data", data, "--cases", cases)


def test_export_takes_its_format_from_the_outputs_name(command, data, tmp_path):
    command("export", "--data", data, "-o", tmp_path / "shop.tsv")
    assert "P008\tCheddar\tP007" in (tmp_path / "shop.tsv").read_text(encoding="utf-8")


def test_history_and_undo(command, engine, data):
    engine.remove("P016")
    command("undo", 2, "--data", data)
    assert "Undid revision 2: Removed 'Tea'" in command("history", "--data", data)


@pytest.mark.parametrize(("name", "value"), [("ID_RANGE", "9-1"), ("DEVICE", "tpu"), ("READ_ONLY_KEY", "alone")])
def test_a_bad_setting_is_named(command, data, monkeypatch, name, value):
    monkeypatch.setenv(f"TAXOGRAFT_{name}", value)
    with pytest.raises(SystemExit, match=f"TAXOGRAFT_{name}"):
        command("history", "--data", data)


def test_serve_refuses_an_open_address_without_a_key_and_a_port_in_use(command, data):
    with pytest.raises(SystemExit, match="TAXOGRAFT_API_KEY"):
        command("serve", "--data", data, "--host", "0.0.0.0", "--port", 0)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="in use"):
        command("serve", "--data", data, "--port", taken.getsockname()[1])


def test_sigterm_lets_a_request_under_way_finish(tmp_path):
    arguments = [sys.executable, "-m", "taxograft", "serve", "--no-demo", "--port", "0", "--data", tmp_path]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as server:
        try:
            url = next(json.loads(line)["url"] for line in server.stderr if b'"url"' in line)
            with httpx.Client(base_url=url, trust_env=False) as client:

                def slow_body():
                    yield b'{"id": '
                    client.get("/healthz")
                    server.terminate()
                    time.sleep(0.5)
                    yield b'"late"}'

                reply = client.post(
                    "/taxonomy/remove", content=slow_body(), headers={"Content-Type": "application/json"}
                )
            assert "late" in reply.json()["detail"]
            assert server.wait(30) == 0
        finally:
            server.kill()
