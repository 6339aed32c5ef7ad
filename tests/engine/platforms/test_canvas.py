"""The Canvas commands, against a stand-in on loopback. In place of grading, every task gets its points."""

import itertools
import threading

import pytest

from grader.grading import workers
from grader.intake import read_class
from grader.lesson import load_lesson
from grader.platforms import LAYOUTS
from grader.platforms.canvas import site

from ..support.authoring import SMALL
from ..support.canvas_site import TOKEN, running_canvas
from ..support.classes import PATIENCE, contents, run_here, start
from ..support.downloads import write
from ..support.small import LAYERS, VECTORS
from ..support.teaching import LATE, QuickWorkers

WORK = {"vectors.py": VECTORS, "layers.py": LAYERS}
PEOPLE = {101: "Ada Quill", 102: "Bo Fern", 103: "Cy Moss", 104: "Ada Quill", 105: "Eve Reed"}
GRADED = {101: 10, 102: 10, 103: 10, 104: 10, 105: None}


class Term:
    def __init__(self, canvas, folder, capsys):
        self.canvas, self.work, self.out, self._capsys = canvas, folder / "class", folder / "out", capsys

    def command(self, *arguments):
        status = run_here(*arguments)
        self.said = "".join(self._capsys.readouterr())
        assert TOKEN not in self.said
        return status

    def fetch(self):
        return self.command("canvas", "fetch", self.canvas.address, "--out", self.work)

    def post(self, *options):
        return self.command("canvas", "post", self.out, self.canvas.address, *options)

    def grade(self):
        assert self.fetch() == 0, self.said
        assert self.command("grade", self.work, "--out", self.out, "--lesson", SMALL) == 0, self.said

    def decide(self, *rows):
        (self.out / "overrides.csv").write_text("\n".join(["student,task,score,extension,comment", *rows]))

    def comments(self):
        return [len(self.canvas.pages(user)) for user in PEOPLE]


@pytest.fixture
def term(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(site, "PAUSE", 0)
    monkeypatch.setattr(workers, "Pool", QuickWorkers())
    monkeypatch.setattr("grader.lesson.manifest.PACKAGE_DIR", tmp_path / "engine")
    with running_canvas() as canvas:
        for user, name in PEOPLE.items():
            canvas.enrol(user, name, f"u{user}")
        for user in (101, 102, 103, 104):
            canvas.hand_in(user, WORK)
        yield Term(canvas, tmp_path, capsys)


def submissions(term):
    return {entry.student: entry.read() for entry in read_class(term.work, load_lesson(SMALL), LAYOUTS)}


def test_every_page_of_submissions_arrives_with_its_time(term):
    hostile = {"timestamp.txt": "2020-01-01 00:00:00 UTC", "../../escape.py": "", "..": ""}
    term.canvas.hand_in(102, WORK | hostile, at="2025-10-07T09:30:00Z")
    assert term.fetch() == 0
    found = submissions(term)
    assert list(found) == [
        "ada-quill-canvas101",
        "ada-quill-canvas104",
        "bo-fern-canvas102",
        "cy-moss-canvas103",
    ]
    assert found["bo-fern-canvas102"].origin.submitted_at.isoformat() == "2025-10-07T09:30:00+00:00"
    assert found["cy-moss-canvas103"].modules["layers"] == [("layers.py", LAYERS)]
    assert "Handed nothing in (1):\n  Eve Reed" in term.said
    assert not list(term.work.parent.rglob("escape.py"))


def test_a_second_fetch_takes_only_new_work_and_a_failed_one_keeps_the_old(term):
    term.fetch()
    before = contents(term.work)
    term.canvas.hand_in(101, {"vectors.py": f"{VECTORS}# again"}, at="2025-10-06T08:00:00Z")
    term.canvas.rows[101]["user"]["name"] = "Ada Reed"
    term.canvas.before = lambda method, path: path.endswith("/download") and (404, "gone")
    assert (term.fetch(), contents(term.work) | {"canvas.json": before["canvas.json"]}) == (2, before)
    term.canvas.before = lambda method, path: None
    assert (term.fetch(), "1 fetched, 3 unchanged" in term.said) == (0, True)
    assert submissions(term)["ada-quill-canvas101"].modules["vectors"] == [
        ("vectors.py", f"{VECTORS}# again")
    ]


def test_posting_waits_for_confirmation_and_happens_once(term):
    term.grade()
    assert (term.post(), "Bo Fern: blank -> 10, with feedback" in term.said) == (0, True)
    assert {method for _, method, _, _ in term.canvas.log} == {"GET"}
    assert term.post("--confirm") == term.post("--confirm") == 0
    assert "0 to post, 4 there already" in term.said
    assert (term.canvas.grades(), term.comments()) == (GRADED, [1, 1, 1, 1, 0])
    term.decide("bo-fern-canvas102,affine,1,,See the sign.")
    assert term.post("--confirm") == term.post("--confirm") == 0
    assert (term.canvas.grades(), term.comments()) == (GRADED | {102: 8}, [1, 2, 1, 1, 0])
    assert "See the sign." in term.canvas.pages(102)[1]


def test_the_token_reaches_only_canvas_and_no_file(term):
    term.grade()
    term.post("--confirm")
    assert {(server, had) for server, _, _, had in term.canvas.log} == {("api", True), ("file_store", False)}
    assert not any(TOKEN.encode() in content for content in contents(term.work.parent).values())


@pytest.mark.parametrize("refusal", [(429, "Forbidden"), (403, "403 Forbidden (Rate Limit Exceeded)")])
def test_throttling_only_slows_things_down(term, refusal):
    turns = itertools.cycle([refusal, refusal, None])
    term.canvas.before = lambda method, path: next(turns)
    term.grade()
    assert term.post("--confirm") == 0
    assert (term.canvas.grades(), term.comments()) == (GRADED, [1, 1, 1, 1, 0])


@pytest.mark.parametrize(
    ("when", "request_", "reply"),
    [
        ("before", ("POST", "/upload"), (500, "The store is down.")),
        ("before", ("POST", "/upload"), (200, {"message": "over quota"})),
        ("after", ("PUT", "/101"), (502, "Canvas did it, but its answer was lost.")),
    ],
)
def test_one_failure_spares_the_others_and_is_made_good_once(term, when, request_, reply):
    term.grade()
    once = iter([reply])

    def fault(method, path):
        return method == request_[0] and path.endswith(request_[1]) and next(once, None)

    setattr(term.canvas, when, fault)
    assert (term.post("--confirm"), term.said.count("NOT POSTED")) == (2, 1)
    assert term.comments()[1:] == [1, 1, 1, 0]
    assert term.post("--confirm") == 0
    assert (term.canvas.grades(), term.comments()) == (GRADED, [1, 1, 1, 1, 0])


def test_a_kill_halfway_doubles_nothing(term, tmp_path):
    term.grade()
    term.canvas.after = lambda method, path: method == "PUT" and path.endswith("/102") and process.kill()
    process = start("canvas", "post", term.out, term.canvas.address, "--confirm", temp=tmp_path)
    process.communicate(timeout=PATIENCE)
    assert (process.returncode, term.comments()) == (-9, [1, 0, 0, 0, 0])
    assert term.post("--confirm") == 0
    assert (term.canvas.grades(), term.comments()) == (GRADED, [1, 1, 1, 1, 0])


def test_a_site_that_never_answers_is_given_up_on(term, monkeypatch):
    monkeypatch.setattr(site, "SECONDS_TO_ANSWER", 0.05)
    over = threading.Event()
    term.canvas.before = lambda method, path: over.wait(PATIENCE) and None
    assert (term.fetch(), "no answer within" in term.said) == (2, True)
    over.set()


def test_a_second_late_penalty_is_warned_of(term):
    term.canvas.hand_in(102, WORK, at="2025-10-06T09:00:00Z", late=True)
    term.grade()
    term.command("report", term.out, "--due", "2025-10-05", "--timezone", "UTC", "--late-penalty", "10")
    assert (term.post(), "penalty" in term.said) == (0, False)
    term.canvas.late_policy = {"late_submission_deduction_enabled": True}
    term.post("--confirm")
    assert (
        "Canvas will take a second late penalty. Turn off its late policy, or the kit's (1):\n  Bo"
        in term.said
    )
    assert (term.post(), "0 to post" in term.said) == (0, True)


def test_what_is_in_doubt_is_left_alone_and_the_rest_is_scaled(term):
    term.canvas.assignment["points_possible"] = 50
    term.canvas.enrol(106, "Fay Lund", "u106")
    term.canvas.enrol(107, "Gus Hale", "u107", is_assigned=False)
    term.grade()
    term.canvas.hand_in(102, WORK, at="2025-10-09T09:00:00Z")
    term.canvas.rows[103]["excused"] = True
    term.decide("ada-quill-canvas104,,excused,,", "u106,,,2 days,")
    assert term.post("--confirm", "--zero-missing") == 0, term.said
    assert term.canvas.grades() == {101: 50, 102: None, 103: "EX", 104: "EX", 105: 0, 106: None, 107: None}
    assert "Bo Fern: newer work" in term.said


def test_an_unsettled_grade_is_not_posted(term):
    term.grade()
    result = term.out / "results/cy-moss-canvas103.json"
    result.write_text(result.read_text().replace('"passed"', '"needs_review"', 1))
    assert (term.post("--confirm"), "Not settled yet" in term.said) == (0, True)
    assert (term.canvas.grades(), term.comments()) == (GRADED | {103: None}, [1, 1, 0, 1, 0])


@pytest.mark.parametrize("individually", [True, False])
def test_a_group_is_fetched_once_and_every_member_gets_the_grade_and_the_page(term, individually):
    term.canvas.assignment["grade_group_students_individually"] = individually
    term.canvas.join(2, 102, 105)
    term.canvas.hand_in(105, WORK)
    term.grade()
    assert "team-2-canvas102" in submissions(term) and len(submissions(term)) == 4
    assert term.post("--confirm") == term.post("--confirm") == 0
    assert (term.canvas.grades(), term.comments()) == (GRADED | {105: 10}, [1] * 5)


@pytest.mark.parametrize(
    ("token", "address", "words"),
    [
        ("", "{}", "add `-e CANVAS_TOKEN`"),
        ("7~another", "{}", "does not accept the token"),
        (TOKEN, "{}6", "no such thing"),
        (TOKEN, "345", "as your browser shows it"),
    ],
)
def test_a_slip_is_named(term, monkeypatch, token, address, words):
    monkeypatch.setenv("CANVAS_TOKEN", token)
    term.canvas.address = address.format(term.canvas.address)
    assert (term.fetch(), words in term.said) == (2, True), term.said


def test_plain_http_is_refused_before_any_request(term, monkeypatch):
    monkeypatch.setattr(site, "is_private", lambda host: False)
    assert (term.fetch(), "must start with https://" in term.said, term.canvas.log) == (2, True, [])


def test_a_folder_with_other_things_and_an_anonymous_assignment_are_refused(term):
    term.work.mkdir()
    (term.work / "notes.txt").write_text("mine")
    assert (term.fetch(), list(contents(term.work))) == (2, ["notes.txt"])
    term.canvas.assignment["anonymize_students"] = True
    assert (term.fetch(), "graded anonymously" in term.said) == (2, True)


def test_a_member_who_joins_later_does_not_zero_the_group(term):
    term.canvas.join(2, 101, 102)
    term.canvas.hand_in(101, WORK)
    term.grade()
    term.canvas.join(2, 105)
    assert (term.post("--confirm", "--zero-missing"), "Eve Reed: blank -> 10" in term.said) == (0, True)
    assert term.post("--confirm", "--zero-missing") == 0
    assert term.canvas.grades() == GRADED | {105: 10}


def test_a_group_whose_grades_would_overwrite_each_other_is_left_alone(term):
    term.grade()
    term.canvas.join(2, 101, 102)
    term.decide("u102,affine,0,,")
    assert (term.post("--confirm"), "Their group's grades differ" in term.said) == (0, True)
    assert term.canvas.grades() == GRADED | {101: None, 102: None}


def test_a_number_is_not_taken_for_a_grade_of_that_name(term):
    term.canvas.scheme = {"4.0": 1}
    term.grade()
    term.decide("u101,,4,,")
    assert (term.post("--confirm"), term.canvas.grades()[101]) == (0, 4)


def test_a_students_own_deadline_counts_whenever_it_is_granted(term):
    for user in (101, 102):
        term.canvas.hand_in(user, WORK, at="2025-10-08T12:00:00Z")
    term.canvas.rows[101]["cached_due_date"] = "2025-10-09T23:59:59Z"
    term.canvas.rows[105]["cached_due_date"] = "2100-01-01T23:59:59Z"
    term.grade()
    term.command("report", term.out, *LATE)
    assert "ada-quill-canvas101,,10," in (term.out / "grades.csv").read_text()
    assert (term.post("--confirm", "--zero-missing"), term.canvas.grades()) == (0, GRADED | {102: 7})
    term.canvas.rows[102]["cached_due_date"] = "2025-10-07T23:59:59Z"
    assert (term.post("--confirm"), term.canvas.grades()[102]) == (0, 9)


def test_posting_reads_the_time_that_a_zip_only_marks_as_late(term, tmp_path):
    term.canvas.hand_in(101, WORK, at="2025-10-07T12:00:00Z")
    files = {f"quillada_LATE_101_900100{n}_{name}": WORK[name] for n, name in enumerate(WORK)}
    term.command("grade", write(tmp_path / "a.zip", files), "--out", term.out, "--lesson", SMALL, *LATE)
    assert (term.post("--confirm"), term.canvas.grades()[101]) == (0, 8)


def test_lists_come_in_pages_and_a_slow_one_is_asked_for_again(term, monkeypatch):
    monkeypatch.setattr(site, "SECONDS_TO_ANSWER", 2)
    once, over = iter([True]), threading.Event()
    term.canvas.before = lambda method, path: (
        path.endswith("/submissions") and next(once, None) and over.wait(9) and None
    )
    assert (term.fetch(), term.canvas.longest) == (0, 2)
    over.set()


def test_the_test_student_is_left_out_and_moderated_grading_is_refused_at_once(term):
    term.canvas.enrol(199, "Testteilnehmer", "0f" * 20)
    term.canvas.hand_in(199, WORK)
    term.grade()
    assert (term.post("--confirm", "--zero-missing"), term.canvas.grades()[199], len(submissions(term))) == (
        0,
        None,
        4,
    )
    term.canvas.assignment["moderated_grading"] = True
    assert (term.post("--confirm"), "has moderated grading" in term.said) == (2, True)
