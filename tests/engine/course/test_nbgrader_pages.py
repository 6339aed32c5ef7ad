"""The real formgrader, and nbgrader's feedback, in Chromium."""

import base64
import contextlib
import io
import json
import socket
import subprocess
import time

import pytest
from matplotlib.figure import Figure
from nbformat import v4
from nbgrader.api import Gradebook

from grader.cli.release import Format, release

from ..support.browser import browser as browser
from ..support.browser import clipped, opened
from ..support.classes import run_here
from ..support.nbgrader_course import BIN, cell_of, environment, exported, nbgrader, read
from ..support.small import copy_lesson

pytestmark = pytest.mark.long
LONG = "Length cancels, " + "and so it goes on and on " * 30 + "to the end."
ANSWERS = {
    "vectors-row_lengths-answer": "def row_lengths(x):\n    return torch.sqrt((x * x).sum(1))",
    "layers-affine-answer": "def affine(x, W, b):\n    y = x @ W.T\n    return y - b",
    "layers-COSINES_EXPLANATION": f"COSINES_EXPLANATION = {LONG!r}",
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("pages")
    course = root / "course"
    with environment(root):
        release(course, Format.nbgrader, lesson=copy_lesson(root / "lesson").root)
        nbgrader(course, "generate_assignment", "vectors")
        notebook = read(course / "release/vectors/vectors.ipynb")
        for name, source in ANSWERS.items():
            cell_of(notebook, name).source = source
        figure, picture = Figure(), io.BytesIO()
        figure.subplots().plot([1, 3, 2])
        figure.savefig(picture, format="png")
        plot = v4.new_output("display_data", {"image/png": base64.b64encode(picture.getvalue()).decode()})
        notebook.cells += [
            v4.new_code_cell("pass", outputs=[plot, v4.new_output("stream", text="0.123 " * 60)]),
            v4.new_markdown_cell("def unit_rows(x):\n    return x / row_lengths(x)[:, None]"),
        ]
        (course / "submitted/ada/vectors").mkdir(parents=True)
        (course / "submitted/ada/vectors/vectors.ipynb").write_text(json.dumps(notebook))
        nbgrader(course, "autograde", "vectors")
        yield course


@contextlib.contextmanager
def formgrader(browser, course):
    """Open ada's notebook, on a server of this test's own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        id = gradebook.find_submission_notebook("vectors", "vectors", "ada").id
    options = ["--ip=127.0.0.1", f"--port={port}", "--port-retries=0", "--IdentityProvider.token=test"]
    server = subprocess.Popen([BIN / "jupyter-server", "--allow-root", *options], cwd=course)
    try:
        while not list(course.parent.glob("jupyter_runtime_dir/jpserver-*.json")):
            assert server.poll() is None
            time.sleep(0.2)
        headers = {"Authorization": "token test"}
        with browser.new_context(
            viewport={"width": 1280, "height": 900}, extra_http_headers=headers
        ) as context:
            context.set_default_timeout(120_000)
            tab, errors, site = context.new_page(), [], f"http://127.0.0.1:{port}"
            tab.on("pageerror", errors.append)
            # MathJax comes from the internet.
            tab.route(lambda url: not url.startswith(site), lambda route: route.abort())
            tab.goto(f"{site}/formgrader/submissions/{id}/")
            tab.wait_for_function("formgrader.grades?.loaded && formgrader.comments?.loaded")
            yield tab
            assert [error for error in errors if "MathJax" not in str(error)] == []
    finally:
        server.terminate()
        server.wait()


def type_in(tab, name, text):
    with tab.expect_response(lambda response: response.request.method == "PUT" and response.ok):
        tab.fill(f"#{name}", text)
        tab.locator(f"#{name}").blur()


def test_a_mark_typed_in_the_formgrader_reaches_a_page_that_fits_a_phone(browser, course, tmp_path):
    assert exported(course)["ada"]["score"] == ""
    with formgrader(browser, course) as tab:
        tab.screenshot(path=tmp_path / "formgrader.png", full_page=True)
        assert tab.locator("#notebook pre").first.inner_text().startswith("NEEDS YOUR ATTENTION")
        overflowing = "all => all.filter(pre => pre.scrollWidth > pre.clientWidth + 1).length"
        assert tab.locator("#notebook pre, #notebook .input_area").evaluate_all(overflowing) == 0
        assert tab.locator("#notebook pre", has_text="to the end.").bounding_box()["height"] > 80
        assert tab.locator("#layers-COSINES_EXPLANATION").count() == 0
        assert "needs_manual_grade" in tab.get_attribute("#vectors-unit_rows", "class")
        type_in(tab, "vectors-unit_rows", "1.5")
        type_in(tab, "layers-COSINES_EXPLANATION-comment", "Well put.")
    assert exported(course)["ada"]["score"] == "3.5"
    nbgrader(course, "generate_feedback", "vectors")
    for width, scheme, media in [
        (1280, "light", "screen"),
        (360, "light", "screen"),
        (360, "dark", "screen"),
        (700, "light", "print"),
    ]:
        with opened(browser, course / "feedback/ada/vectors/vectors.html", width) as tab:
            tab.emulate_media(color_scheme=scheme, media=media)
            tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
            tab.screenshot(path=tmp_path / f"{width}-{scheme}.png", full_page=True)
            assert clipped(tab) == []
            assert tab.locator("meta[name=viewport]").count() == 1
            assert tab.locator("img").evaluate("picture => picture.naturalWidth") == 640
            assert "return y - b" in tab.locator("mark").inner_text()
            assert "1.5 / 2" in tab.locator("[id='vectors.unit_rows']").inner_text()
            text = tab.inner_text("body")
            assert "Mend this first" in text and "Well put." in text and "Waiting" not in text


def test_explanations_can_be_given_points_after_the_release(browser, course):
    assert run_here("report", course / "reports/vectors", "--explanation-points", "2") == 0
    nbgrader(course, "autograde", "vectors", "--force")
    before = exported(course)["ada"]
    assert (before["score"], before["max_score"]) == ("", "12.0")
    with formgrader(browser, course) as tab:
        type_in(tab, "vectors-unit_rows", "2")
        type_in(tab, "layers-COSINES_EXPLANATION", "1.5")
    assert exported(course)["ada"]["score"] == "5.5"
