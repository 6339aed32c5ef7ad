"""`grader export`, on synthetic rosters."""

import csv
import io
from types import SimpleNamespace

import pytest
import typer
from typer.testing import CliRunner

from grader.cli.lms import export
from grader.errors import InputError
from grader.grades.folder import Folder
from grader.platforms import GRADEBOOKS
from grader.platforms.export import Export, check_zip

from ..support.classes import run_here
from ..support.report_support import add, graded, override

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (7700),Shapes lab (7712),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,100.00,(read only)
"Quill, Ada",40117,S0001,aquill,Section 1,9.00,,90.00
"Fern, Bö",40118,S0002,bfern,Section 1,8.00,,80.00
"Student, Test",40999,,,Section 1,,,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,Last modified (grade)
Participant 5501,Ada Quill,aquill@example.edu,Submitted,,100.00,Yes,-
Participant 5502,Bö Fern,bfern@example.edu,No submission,,100.00,Yes,-
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Total [Total Pts: up to 9 Score] |1","Lab [Total Pts: 100 Score] |880123"
"Quill","Ada","aquill","",""
"Fern","Bö","bfern","",""
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:100>,End-of-Line Indicator
#S0001,#aquill,Quill,Ada,,#
#S0002,#bfern,Fern,Bö,,#
"""
ROSTERS = {"canvas": CANVAS, "moodle": MOODLE, "blackboard": BLACKBOARD, "brightspace": BRIGHTSPACE}
GRADE_COLUMN = {"canvas": 6, "moodle": 4, "blackboard": 4, "brightspace": 2}
ADA = {
    "canvas": ("40117", {"name": "quillada", "ids": {"id": "40117"}}),
    "moodle": ("5501", {"name": "Ada Quill", "ids": {"id": "5501"}}),
    "blackboard": ("aquill", {"ids": {"username": "aquill"}}),
    "brightspace": ("310045", {"name": "Ada Quill", "ids": {"id": "310045"}}),
    "gradescope": (
        "7",
        {"name": "Ada Quill", "ids": {"id": "7", "sid": "S0001", "email": "aquill@example.edu"}},
    ),
    "git": ("ada-quill", {}),
    "folder": ("aquill", {}),
}


def run(out, system, roster=None, **options):
    roster = roster or ROSTERS[system]
    (out / "roster.csv").write_bytes(roster if isinstance(roster, bytes) else roster.encode())
    book, path = GRADEBOOKS[system](out / "roster.csv"), options.pop("feedback_zip", None)
    by_group = options.pop("group_folders", False)
    if path:
        check_zip(book, path)
    made = Export(Folder(out), book, **options)
    if path:
        made.write_zip(path, by_group)
    warnings = {heading: cases for heading, cases in made.warnings.items() if cases}
    return SimpleNamespace(content=book.to_bytes(made.column), warnings=warnings, outcome=made.describe())


def cells(made, system):
    """The grades of Ada and Bö."""
    rows = list(csv.reader(io.StringIO(made.content.decode())))
    return [row[GRADE_COLUMN[system]] for row in rows[3 if system == "canvas" else 1 :][:2]]


@pytest.mark.parametrize("system", ROSTERS)
@pytest.mark.parametrize("source", ADA)
def test_a_submission_from_any_system_reaches_its_row_in_any_gradebook(tmp_path, source, system):
    student, origin = ADA[source]
    add(tmp_path, student, 27.5, origin={"system": source, **origin})
    made = run(tmp_path, system)
    ada, bo = cells(made, system)
    assert (float(ada), bo) == (87.5, "")
    (missing,) = made.warnings["In the roster, with no submission"]
    assert "Fern" in missing


@pytest.mark.parametrize(
    "entry", ["40117", "S0001", "AQuill", "Ada Quill", "quill_ada", "aquill@example.edu"]
)
def test_a_plain_folder_may_be_named_after_any_identifier(tmp_path, entry):
    add(tmp_path, entry)
    assert cells(run(tmp_path, "canvas"), "canvas") == ["90.00", ""]


@pytest.mark.parametrize("source", ["moodle", "brightspace", "gradescope"])
def test_one_systems_id_is_not_taken_for_anothers(tmp_path, source):
    add(tmp_path, "40117", origin={"system": source, "name": "Bo Fern", "ids": {"id": "40117"}})
    assert cells(run(tmp_path, "canvas"), "canvas") == ["", "90.00"]


def test_a_namesake_with_another_id_gets_nothing(tmp_path):
    add(tmp_path, "bfern")
    add(tmp_path, "1", origin={"system": "canvas", "name": "quillada", "ids": {"id": "1"}})
    add(tmp_path, "2", origin={"system": "gradescope", "name": "Ada Quill", "ids": {"sid": "S0777"}})
    made = run(tmp_path, "canvas")
    assert cells(made, "canvas") == ["", "90.00"]
    assert made.warnings["Submitted, but not in the roster"] == ["1 (quillada)", "2 (Ada Quill)"]


def test_two_rows_for_one_name_are_reported_and_left(tmp_path):
    add(tmp_path, "Ada Quill")
    made = run(tmp_path, "canvas", CANVAS.replace("Fern, Bö", "Quill, Ada"))
    assert cells(made, "canvas") == ["", ""]
    assert "(aquill) or Quill, Ada (bfern)" in made.warnings["Ambiguous, so not sent"][0]


def test_two_submissions_for_one_row_are_reported_and_left(tmp_path):
    add(tmp_path, "aquill", submission_digest="one")
    add(tmp_path, "S0001", submission_digest="another")
    made = run(tmp_path, "canvas")
    assert cells(made, "canvas") == ["", ""]
    assert "work unclear" in made.warnings["No grade until it is settled"][0]


def test_partners_share_the_grade(tmp_path):
    origin = {"system": "gradescope", "ids": {"sid": "S0001"}, "partners": [{"name": "B", "sid": "S0002"}]}
    add(tmp_path, "7", origin=origin)
    assert cells(run(tmp_path, "brightspace"), "brightspace") == ["90", "90"]


def test_a_moodle_group_goes_to_its_members_and_not_to_the_participant_with_its_number(tmp_path):
    add(tmp_path, "5501", origin={"system": "moodle", "name": "Team Red", "ids": {"id": "5501"}})
    roster = MOODLE.replace("Status", "Group").replace("bfern@example.edu,No submission", ",Team Red")
    with pytest.raises(InputError, match="No submission"):
        run(tmp_path, "moodle")
    assert cells(run(tmp_path, "moodle", roster), "moodle") == ["", "90.00"]


@pytest.mark.parametrize("system", ROSTERS)
@pytest.mark.parametrize("status", ["needs_review", "grader_error"])
def test_an_unsettled_grade_stays_blank_until_an_override_settles_it(tmp_path, system, status):
    add(tmp_path, "aquill", 0, status)
    made = run(tmp_path, system)
    assert cells(made, system) == ["", ""]
    assert status.replace("_", " ") in made.warnings["No grade until it is settled"][0]
    override(tmp_path, "aquill,volume,15")
    assert float(cells(run(tmp_path, system), system)[0]) == 75


def test_a_grade_that_is_there_is_never_blanked(tmp_path):
    add(tmp_path, "aquill", 0, "needs_review")
    roster = CANVAS.replace("9.00,,", "9.00,55.00,").replace("8.00,,", "8.00,66.00,")
    made = run(tmp_path, "canvas", roster, wanted="lab")
    assert made.content.decode() == roster
    assert "55.00, is kept" in made.warnings["No grade until it is settled"][0]


def test_an_excused_student_stays_excused_and_a_replaced_grade_is_named(tmp_path):
    add(tmp_path, "aquill")
    add(tmp_path, "bfern")
    made = run(
        tmp_path,
        "canvas",
        CANVAS.replace("9.00,,", "9.00,EX,").replace("8.00,,", "8.00,66.00,"),
        wanted="lab",
    )
    assert cells(made, "canvas") == ["EX", "90.00"]
    assert made.warnings["Replaces an earlier grade"] == ["Fern, Bö (bfern): 66.00 becomes 90"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_rosters_own_form_is_kept(tmp_path, encoding):
    add(tmp_path, "Bö Fern", 27.5)
    roster = (
        "Student;ID;Section;Lab (7)\r\n    Points Possible;;;100,00\r\nQuill, Ada;1;A;\r\nFern, Bö;2;A;{}\r\n"
    )
    made = run(tmp_path, "canvas", roster.format("").encode(encoding))
    assert made.content == roster.format("87,50").encode(encoding)


def test_blackboard_keeps_its_quotes_and_brightspace_loses_the_names(tmp_path):
    add(tmp_path, "bfern")
    assert run(tmp_path, "blackboard").content.decode() == BLACKBOARD[:-3] + '"90"\n'
    assert run(tmp_path, "brightspace").content.decode().splitlines()[1:] == [
        "#S0001,#aquill,,#",
        "#S0002,#bfern,90,#",
    ]


def test_a_moodle_worksheet_in_another_language_is_filled(tmp_path):
    add(tmp_path, "aquill@example.edu")
    roster = (
        "ID;Vollständiger Name;E-Mail;Status;Bewertung;Bestwertung;Zuletzt geändert\n"
        "Teilnehmer/in5501;Ada Quill;aquill@example.edu;Abgegeben;{};20,00;-\n"
    )
    assert run(tmp_path, "moodle", roster.format("")).content.decode() == roster.format("18,00")


def test_grades_are_scaled_to_the_column_unless_told_otherwise(tmp_path):
    add(tmp_path, "aquill")
    roster = BLACKBOARD.replace("100 Score", "15 Score")
    made = run(tmp_path, "blackboard", roster)
    assert cells(made, "blackboard")[0] == "13.5"
    assert "scaled from 100 to its 15 points" in made.outcome
    assert cells(run(tmp_path, "blackboard", roster, scale=False), "blackboard")[0] == "90"


def test_an_unclear_column_must_be_chosen(tmp_path):
    add(tmp_path, "aquill")
    roster = CANVAS.replace("Essay", "Shapes quiz")
    with pytest.raises(InputError, match=r"--column from: 'Shapes quiz \(7700\)', 'Shapes lab \(7712\)'"):
        run(tmp_path, "canvas", roster)
    for wanted in ["7712", "lab", "Shapes lab (7712)"]:
        assert cells(run(tmp_path, "canvas", roster, wanted=wanted), "canvas")[0] == "90.00"
    with pytest.raises(InputError, match="no column is called 'exam'"):
        run(tmp_path, "canvas", roster, wanted="exam")


def test_an_only_column_that_holds_other_grades_is_not_overwritten_unasked(tmp_path):
    add(tmp_path, "aquill")
    roster = "Student,ID,SIS Login ID,Essay (7700)\nAda,1,aquill,9.00\n"
    with pytest.raises(InputError, match="unclear which column"):
        run(tmp_path, "canvas", roster)
    assert run(tmp_path, "canvas", roster, wanted="essay").content.endswith(b",90.00\n")


def test_a_name_that_looks_like_a_formula_stays_text(tmp_path):
    add(tmp_path, "aquill")
    made = run(tmp_path, "moodle", MOODLE.replace("Bö Fern", "=SUM(A1:A9)"))
    assert made.content.decode().endswith(",'=SUM(A1:A9),bfern@example.edu,No submission,,100.00,Yes,-\n")


@pytest.mark.parametrize(
    ("roster", "cause"),
    [
        (MOODLE, "no header row with Student and ID"),
        (b"PK\x03\x04\x00\x00\x81\x8d\x00", "save it as CSV UTF-8"),
        (CANVAS.replace("100.00", '"1,000"'), r"roster.csv:3: the maximum '1,000'"),
        (CANVAS.replace('Bö"', "Bö"), "roster.csv:5"),
        ("Student,ID,Section\nQuill,1,A\n", "Create the assignment in Canvas"),
    ],
)
def test_a_bad_roster_is_refused_with_its_cause(tmp_path, roster, cause):
    add(tmp_path, "aquill")
    with pytest.raises(InputError, match=cause):
        run(tmp_path, "canvas", roster)


def test_an_override_that_names_nobody_stops_the_export(tmp_path):
    add(tmp_path, "aquill")
    override(tmp_path, "aquil,,100")
    with pytest.raises(InputError, match="overrides.csv:2: .* Did you mean aquill"):
        run(tmp_path, "canvas")


def test_the_command_prints_the_file_alone_on_stdout(tmp_path):
    add(tmp_path, "aquill")
    add(tmp_path, "stranger\x1b[2J")
    (tmp_path / "roster.csv").write_bytes(CANVAS.encode("utf-8-sig"))
    app = typer.Typer()
    app.command()(export)
    done = CliRunner().invoke(
        app, [str(tmp_path), "--to", "canvas", "--roster", str(tmp_path / "roster.csv")]
    )
    assert done.exit_code == 0
    assert done.stdout_bytes == CANVAS.replace("9.00,,", "9.00,90.00,").encode("utf-8-sig")
    assert "not in the roster (1):\n  stranger\\x1b[2J\n" in done.stderr


def test_a_filled_column_that_only_mentions_the_lesson_is_not_overwritten_unasked(tmp_path):
    add(tmp_path, "aquill")
    roster = CANVAS.replace("Essay", "Shapes quiz")
    with pytest.raises(InputError, match="unclear which column"):
        run(tmp_path, "canvas", roster.replace("Shapes lab", "Homework 3"))


def test_faulty_overrides_are_listed_by_line_and_a_number_is_never_corrected(tmp_path):
    add(tmp_path, "40117")
    override(tmp_path, "40117,nonsense,1", "40119,,2")
    with pytest.raises(InputError, match=r"(?s)csv:2: 'nonsense'.*csv:3: '40119' fits no student") as refusal:
        run(tmp_path, "canvas")
    assert "Did you mean 40117" not in str(refusal.value)


def test_an_export_renews_the_feedback(tmp_path):
    add(tmp_path, "aquill")
    graded(tmp_path)
    override(tmp_path, "aquill,,50,,,Seen again")
    assert cells(run(tmp_path, "canvas"), "canvas")[0] == "50.00"
    assert "Seen again" in (tmp_path / "feedback/aquill.html").read_text()


def test_a_score_older_than_the_work_is_not_exported(tmp_path):
    add(tmp_path, "aquill")
    override(tmp_path, "aquill,,50")
    add(tmp_path, "aquill", overrides_before=[Folder(tmp_path).rulings("aquill")[0].ruling])
    made = run(tmp_path, "canvas")
    assert cells(made, "canvas")[0] == ""
    assert "outdated override" in str(made.warnings)


@pytest.mark.parametrize(
    ("roster", "cause"), [(CANVAS, "no new grade"), ("", "Did `>` write to the same file")]
)
def test_an_export_without_a_grade_fails(tmp_path, capsys, roster, cause):
    add(tmp_path, "aquill", status="needs_review")
    (tmp_path / "roster.csv").write_text(roster)
    assert run_here("export", tmp_path, "--to", "canvas", "--roster", tmp_path / "roster.csv") == 2
    assert cause in capsys.readouterr().err
