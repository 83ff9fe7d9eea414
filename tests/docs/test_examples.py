"""Runs what the README and the first page of the manual tell a new user to type."""

import csv
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def loosely(text):
    """Probabilities vary a little between processors."""
    return json.loads(text, parse_float=lambda number: pytest.approx(float(number), abs=0.15))


def test_the_three_calls_answer_as_the_readme_shows(tmp_path):
    calls = blocks("README.md", "console")
    assert len(calls) == 3
    command = [sys.executable, "-m", "taxograft", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(json.loads(line)["url"] for line in server.stderr if '"url"' in line)
            for call in calls:
                typed, shown = call.split("\n", 1)
                *_, address, _, body = shlex.split(typed)
                reply = httpx.post(address.replace("localhost:8000", url), json=json.loads(body), timeout=60)
                assert reply.json() == loosely(shown)
        finally:
            server.terminate()


def test_five_minutes_end_with_the_commits_in_the_users_own_file(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (original,), (candidates,) = blocks("docs/start.md", "csv"), blocks("docs/start.md", "text")
    Path("shop.csv").write_text(original)
    Path("new.txt").write_text(candidates)
    for line in "".join(blocks("docs/start.md", "sh")).splitlines():
        command(*shlex.split(line)[1:])
    exported = Path("shop-new.csv").read_text().splitlines()
    assert set(original.splitlines()) < set(exported)
    assert {row["name"]: row["parents"] for row in csv.DictReader(exported)}["Black Tea"] == "2"
    assert Path("new-review.xlsx").exists()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
