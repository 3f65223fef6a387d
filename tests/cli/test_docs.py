"""What the docs print is what happens."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.help_text import PAGE, current_page
from tests.support import PUMP, ROOT

BIN = Path(sys.executable).parent
FRACTION = re.compile(r" *-?\d+\.\d+(?:e-\d+)?")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_command_reference_is_in_step_with_help():
    assert PAGE.read_text() == current_page(), "run `make docs`"


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/examples.md"])
def test_examples_print_what_the_docs_show(wrtest, monkeypatch, page):
    Path("demo").mkdir()
    shutil.copytree(ROOT / "sample_data", "sample_data")
    steps = re.findall(r"^\$ (\w+) (.*)\n((?:[^$].*\n|\n)*)", "".join(blocks(page, "console")), re.MULTILINE)
    assert steps
    for program, arguments, shown in steps:
        if program == "cd":
            monkeypatch.chdir(arguments)
            continue
        printed = {FRACTION.sub("#", line): line for line in reversed(wrtest(arguments).out.splitlines())}
        assert shown or not printed
        for line in set(shown.splitlines()) - {"..."}:
            expected, found = (
                list(map(float, FRACTION.findall(text))) for text in (line, printed[FRACTION.sub("#", line)])
            )
            assert found == pytest.approx(expected, abs=0.005)


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sample_data").symlink_to(ROOT / "sample_data")
    examples = blocks("docs/python.md", "python")
    assert len(examples) == 2
    for example in examples:
        exec(example, {})


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], page


def test_the_readme_shows_the_lines_that_the_demo_runs():
    dry_run = subprocess.check_output(["make", "-n", "demo"], cwd=ROOT, text=True)
    shown = re.findall(r"^\$ (wrtest .*)", "".join(blocks("README.md", "console")), re.MULTILINE)
    assert re.findall(r"bin/(wrtest .*)", dry_run) == shown


def test_the_makefile_and_the_crontab_line_work_as_printed(tmp_path):
    folder = shutil.copytree(PUMP, tmp_path / "pump")
    (folder / "logs").mkdir()
    for name in ("logs/a.csv", "logs/b.csv", "log.csv"):
        shutil.copyfile(PUMP / "stream.csv", folder / name)
    (folder / "Makefile").write_text(*blocks("docs/monitoring.md", "make"))
    subprocess.run(["make", "-j", "2"], cwd=folder, env={"PATH": f"{BIN}:{os.environ['PATH']}"}, check=True)
    assert [len(path.read_text().splitlines()) for path in (folder / "scores").iterdir()] == [501, 501]

    (tmp_path / "wrtest" / ".venv").mkdir(parents=True)
    (tmp_path / "wrtest" / ".venv" / "bin").symlink_to(BIN)
    command = blocks("docs/monitoring.md", "crontab")[0].split(maxsplit=5)[5]
    mails = [
        subprocess.check_output(["/bin/sh", "-c", command], env={"HOME": str(tmp_path)}, text=True) for _ in range(2)
    ]
    assert [mail.count("ALARM") for mail in mails] == [1, 0]
    assert (folder / "events.csv").read_text().count("\nalarm,bearing,") == 1
