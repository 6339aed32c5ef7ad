"""The feedback pages, the class report and the terminal."""

import os
import random
import re
import shutil
import subprocess
import sys
from html import escape
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup

from grader.grades.results import Explanation, TaskResult
from grader.report import print_result, print_summary, write_reports

from ..support.report_support import add, graded, make_result, override, page

MARKUP = "</pre></title><img src=x onerror=alert(1)><script>document.title='run'</script>[red]\x1b[2J"


def report(out):
    return BeautifulSoup((out / "report.html").read_text(encoding="utf-8"), "html.parser")


def add_with_markup(out, student):
    task = TaskResult(
        id="shapes.area",
        status="needs_review",
        score=0,
        max_score=100,
        message=MARKUP + "w" * 300,
        mistake=MARKUP,
    )
    add(
        out,
        student,
        origin={"name": MARKUP, "entry": MARKUP, "ids": {"id": MARKUP}, "partners": [{"name": MARKUP}]},
        tasks=[task],
        title=MARKUP,
        explanations=[Explanation("shapes.WHY", MARKUP)],
        intake_notes=[MARKUP],
        load_notes=[MARKUP],
        code=f"# {MARKUP}",
    )
    override(out, f"{student},,,,,{MARKUP}")


def test_feedback_has_the_diagnosis_and_the_code_but_nothing_meant_for_the_instructor(tmp_path):
    add(tmp_path, "ada", code="def volume(side):\n    return side * 3\n")
    write_reports(tmp_path)
    for text in ["Got 3, expected 4", "a cube holds its side cubed", "    return side * 3"]:
        assert text in page(tmp_path, "ada")
    assert "eyes" not in page(tmp_path, "ada")
    assert "for the instructor's eyes" in report(tmp_path).text


def test_feedback_of_scores_alone_names_no_check(tmp_path, capsys):
    result = make_result("ada", feedback="score")
    result.tasks[1].message = ""
    add(tmp_path, "ada", feedback="score", tasks=result.tasks)
    write_reports(tmp_path)
    print_result(result)
    for shown in [page(tmp_path, "ada"), capsys.readouterr().out]:
        assert "30/40" in shown.replace(" ", "")
        assert "a cube" not in shown
    assert "a cube" in report(tmp_path).text


def test_the_class_report_counts_scores_passes_and_mistakes(tmp_path):
    add(tmp_path, "ada", 40, "passed")
    add(tmp_path, "bo", 10)
    add(tmp_path, "cy", 15)
    add(tmp_path, "di", 0, "grader_error")
    summary = write_reports(tmp_path)
    assert [size for _, size in summary.distribution()] == [0, 0, 0, 0, 0, 0, 0, 2, 0, 1]
    assert summary.statistics()["median"] == 75
    soup = report(tmp_path)
    assert [row("td")[2].text for row in soup.select("#tasks tr")[1:]] == ["100%", "25%"]
    assert [link.text for link in soup.select("#mistakes a")] == ["bo", "cy"]
    assert [link.text for link in soup.select("#attention .alarm a")] == ["di"]


def test_every_link_leads_somewhere(tmp_path):
    for student in ["a #1 100%", "李 雷", "javascript&x"]:
        add(tmp_path, student)
    write_reports(tmp_path)
    soup = report(tmp_path)
    assert len(soup.select("a[href^=feedback]")) == 3
    for target in (link["href"] for link in soup("a")):
        assert soup.find(id=target[1:]) if target[0] == "#" else (tmp_path / unquote(target)).is_file()


def test_markup_and_escape_codes_stay_text_on_the_terminal(tmp_path, capsys):
    add_with_markup(tmp_path, "[bold]ada")
    print_summary(write_reports(tmp_path))
    print_result(make_result("ada", load_notes=[MARKUP]))
    shown = capsys.readouterr().out
    assert "\x1b" not in shown
    assert "[bold]ada" in shown
    assert shown.count("[red]\\x1b[2J") >= 2


def test_a_big_class_fits_one_screen_and_ends_on_the_grader_errors(tmp_path, capsys):
    for number in range(60):
        add(tmp_path, f"s{number:02}", 0, ["failed", "grader_error", "needs_review"][number % 3])
    print_summary(write_reports(tmp_path))
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 24
    assert lines[-1].startswith("GRADER ERROR in 20 submissions")


def answer(seed, name="x"):
    """Two functions: half what everybody writes, half in a manner of the seed's own."""
    rng = random.Random(seed)
    source = ""
    for task in ["area", "volume"]:
        source += f'def {task}({name}):\n    """Given with the stub."""\n'
        source += "".join(f"    {name} = {name}.step{step}({name} * {step}) + 1\n" for step in range(12))
        for _ in range(6 if seed else 0):
            source += (
                f"    {name} = ({name}.m{rng.randrange(99)}() {rng.choice('+-*/')} {rng.randrange(99)})\n"
            )
    return source


def test_a_disguised_copy_is_paired_and_the_usual_answer_is_not(tmp_path):
    for number in range(10):
        add(tmp_path, f"s{number}", code=answer(max(0, number - 4)))
    add(tmp_path, "broken", code="def area(:")
    add(tmp_path, "twin", code=answer(5, name="renamed").replace("\n", "  # mine\n\n"))
    (pair,) = write_reports(tmp_path).pairs
    assert (pair.first, pair.second, pair.share) == ("s9", "twin", 1)
    shown = report(tmp_path).select_one("#similar").text
    assert "renamed.step3" in shown
    assert "Given with the stub" not in shown
    assert {row["score"] for row in graded(tmp_path).values()} == {"90"}


def test_reports_import_neither_torch_nor_the_lesson():
    check = "import sys, grader.report; print(sorted({'torch', 'grader.lesson'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "[]\n"


# Loads each page in a frame as narrow as a phone, and writes down what the browser made of it.
FRAMES = """<!doctype html><body>{}<script>
onload = () => {{
  const seen = [...document.querySelectorAll("iframe")].map(frame => {{
    const page = frame.contentDocument;
    page.querySelectorAll("details").forEach(details => details.open = true);
    const script = page.createElement("script");
    script.textContent = "document.title = 'run'";
    page.head.append(script);
    return [
      page.body.innerText.includes("<img src=x onerror=alert(1)>") ? "text" : "lost",
      page.querySelector("body img, body script") ? "injected" : "clean",
      page.title == "run" ? "scripted" : "inert",
      getComputedStyle(page.querySelector("header")).display == "flex" ? "styled" : "bare",
      page.documentElement.scrollWidth <= 360 ? "fits" : "overflows",
    ].join(" ");
  }});
  document.body.innerHTML = "<output>" + seen.join("; ") + "</output>";
}};
</script>"""


def test_in_chromium_the_pages_are_styled_fit_a_phone_and_show_markup_as_text(tmp_path):
    names = ["chromium", "chromium-browser", "google-chrome"]
    browser = next(filter(None, map(shutil.which, names)), None)
    if browser is None:
        pytest.skip("Chromium is not on PATH")
    add_with_markup(tmp_path, "a&b")
    write_reports(tmp_path)
    frames = [
        f'<iframe width=360 src="{escape(path)}"></iframe>' for path in ["report.html", "feedback/a&b.html"]
    ]
    (tmp_path / "frames.html").write_text(FRAMES.format("".join(frames)))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [
        browser,
        *flags.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "frames.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert re.findall("<output>(.*)</output>", dom) == ["; ".join(["text clean inert styled fits"] * 2)]
