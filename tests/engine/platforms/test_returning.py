"""Groups, comments, times, zeros and the feedback zip of `grader export`, on synthetic rosters."""

import csv
import io
import zipfile

import pytest

from grader.errors import InputError

from ..support.classes import run_here
from ..support.report_support import add, override, page, update_policy, write_reports
from .test_export import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, cells, run

WORKSHEET = """\
Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission),Feedback comments
Participant 5501,Ada Quill,Submitted for grading,,100.00,"Monday, 6 October 2025, 9:14 PM",
Participant 5502,Bö Fern,Draft (not submitted),,100.00,"Friday, 3 October 2025, 9:14 AM",- see me
"""
GERMAN = """\
ID;Vollständiger Name;Status;Gruppe;Bewertung;Bestwertung;Zuletzt geändert;Feedback als Kommentar
Teilnehmer/in61;Cy Moss;Abgegeben;Rot;;100,00;-;
Teilnehmer/in62;Ada Quill;Entwurf (nicht abgegeben);{group};;100,00;-;- siehe oben
Teilnehmer/in63;Bö Fern;Abgegeben;{group};;100,00;-;
"""


def moodle(out, id, name, *arguments, **fields):
    add(out, id, *arguments, origin={"system": "moodle", "name": name, "ids": {"id": id}}, **fields)


def column(made, header, delimiter=","):
    return [row[header] for row in csv.DictReader(io.StringIO(made.content.decode()), delimiter=delimiter)]


@pytest.mark.parametrize("header", ["Gruppe", "Group", "グループ"])
@pytest.mark.parametrize(
    ("group", "folder"), [("Blau", "Blau"), ("Team_2", "Team 2"), ("R&D: Moss", "RD Moss")]
)
def test_a_moodle_group_goes_to_its_members_in_any_language(tmp_path, header, group, folder):
    moodle(tmp_path, "61", folder)
    made = run(tmp_path, "moodle", GERMAN.format(group=group).replace("Gruppe", header))
    assert column(made, "Bewertung", ";") == ["", "90,00", "90,00"]
    assert column(made, "Feedback als Kommentar", ";")[1] == "- siehe oben"
    assert made.warnings["Only a draft in Moodle, and graded as it stood"] == ["Ada Quill (62)"]


@pytest.mark.parametrize("name", ["Blau", "7", "Team Moss"])
def test_a_group_that_the_worksheet_lacks_goes_to_nobody(tmp_path, name):
    moodle(tmp_path, "61", name)
    moodle(tmp_path, "9", "Grün", 10)
    made = run(tmp_path, "moodle", GERMAN.format(group="Grün"))
    assert column(made, "Bewertung", ";") == ["", "70,00", "70,00"]
    assert made.warnings["Submitted, but not in the roster"] == [f"61 ({name})"]


@pytest.mark.parametrize("name", ["Participant", "Teilnehmerin", "Cy Moss", "Moss Cy cmoss"])
def test_one_persons_folder_goes_by_its_number(tmp_path, name):
    moodle(tmp_path, "61", name)
    assert column(run(tmp_path, "moodle", GERMAN.format(group="Blau")), "Bewertung", ";") == ["90,00", "", ""]


GROUP_WORK = {
    "canvas": ("40117", {"name": "team1", "ids": {"id": "40117"}}),
    "blackboard": ("Team 1", {"ids": {"username": "Team 1"}}),
    "brightspace": ("77", {"name": "Ada Quill", "ids": {"id": "77", "group": "Team 1"}}),
}


@pytest.mark.parametrize("system", GROUP_WORK)
def test_group_work_reaches_every_member_or_those_left_out_are_listed(tmp_path, system):
    student, origin = GROUP_WORK[system]
    add(tmp_path, student, origin={"system": system, **origin})
    with pytest.raises(InputError, match="groups.csv"):
        run(tmp_path, system, zero_missing=True)
    if system != "blackboard":
        made = run(tmp_path, system)
        assert "Fern" in made.warnings["In the roster, with no submission"][0]
        assert "Quill" in made.warnings["Seems to be group work; name the other members in groups.csv"][0]
    (tmp_path / "groups.csv").write_text("student,group\naquill,Team 1\nbfern,Team 1\n")
    override(tmp_path, "Team 1,,80")
    made = run(tmp_path, system, zero_missing=True)
    assert ([float(cell) for cell in cells(made, system)], made.warnings) == ([80, 80], {})


def test_a_brightspace_export_may_name_the_groups(tmp_path):
    student, origin = GROUP_WORK["brightspace"]
    add(tmp_path, student, origin={"system": "brightspace", **origin})
    roster = BRIGHTSPACE.replace(",End", ",Lab pairs,End").replace(",#\n", ",Team 1,#\n")
    assert cells(run(tmp_path, "brightspace", roster), "brightspace") == ["90", "90"]


@pytest.mark.parametrize("kind", ["id", "anonymous"])
def test_an_anonymous_download_is_told_the_true_cause_and_a_way_that_works(tmp_path, kind):
    # An anonymous id may be all digits, and is then still nobody's user id.
    add(tmp_path, "40117", origin={"system": "canvas", "entry": "anon_40117_9_a.py", "ids": {kind: "40117"}})
    with pytest.raises(InputError, match="Canvas hid the authors"):
        run(tmp_path, "canvas")
    roster = CANVAS.replace("Current Score", "Anonymous ID").replace("80.00", "40117")
    assert cells(run(tmp_path, "canvas", roster), "canvas") == ["", "90.00"]


def test_work_that_was_fetched_from_canvas_goes_by_its_id(tmp_path):
    add(tmp_path, "ada-quill-canvas40118")
    assert cells(run(tmp_path, "canvas"), "canvas") == ["", "90.00"]
    assert cells(run(tmp_path, "blackboard"), "blackboard") == ["", "90"]


def test_a_cell_that_is_not_assigned_is_left_alone_and_listed(tmp_path):
    add(tmp_path, "aquill")
    made = run(tmp_path, "canvas", CANVAS.replace(".00,,", ".00,N/A,"), wanted="lab", zero_missing=True)
    assert cells(made, "canvas") == ["N/A", "N/A"]
    assert "Quill" in made.warnings["Not assigned in the gradebook (N/A), and left so"][0]


def test_attention_is_listed_first(tmp_path):
    add(tmp_path, "aquill", attention=["notes.docx was not read."])
    (tmp_path / "overrides.xlsx").touch()
    first, second, *_ = run(tmp_path, "canvas").warnings.values()
    assert first == ["aquill: notes.docx was not read."]
    assert second[0].startswith("overrides.xlsx is not read")


@pytest.mark.parametrize(("row", "cell"), [("", "0.00"), ("bfern,,excused", "EX"), ("Bö Fern,,,2 days", "")])
def test_those_who_handed_nothing_in_get_zero_on_request_unless_they_have_a_reason(tmp_path, row, cell):
    add(tmp_path, "aquill")
    override(tmp_path, row)
    assert cells(run(tmp_path, "canvas", zero_missing=True), "canvas") == ["90.00", cell]
    assert cells(run(tmp_path, "canvas"), "canvas") == ["90.00", cell.replace("0.00", "")]


def test_no_zero_goes_to_a_dropped_student_or_while_anything_is_unmatched(tmp_path):
    for student in ["aquill", "bfern", "stranger"]:
        add(tmp_path, student)
    assert run_here("drop", tmp_path, "bfern") == 0
    with pytest.raises(InputError, match="no row fits stranger"):
        run(tmp_path, "canvas", zero_missing=True)
    assert run_here("drop", tmp_path, "stranger") == 0
    assert cells(run(tmp_path, "canvas", zero_missing=True), "canvas") == ["90.00", ""]
    override(tmp_path, "cmos,,,2 days")
    with pytest.raises(InputError, match="no row fits cmos"):
        run(tmp_path, "canvas", zero_missing=True)


def test_an_excuse_under_a_name_that_the_download_lacks_is_not_lost(tmp_path):
    add(tmp_path, "40117", origin={"system": "canvas", "name": "quillada", "ids": {"id": "40117"}})
    override(tmp_path, "aquill,,excused")
    assert cells(run(tmp_path, "canvas"), "canvas") == ["EX", ""]


@pytest.mark.parametrize(
    ("system", "cell"), [("canvas", "105.00"), ("moodle", "100.00"), ("brightspace", "105")]
)
def test_extra_credit_is_exported_where_the_gradebook_takes_it(tmp_path, system, cell):
    add(tmp_path, "Ada Quill")
    override(tmp_path, "Ada Quill,,,,,,15")
    made = run(tmp_path, system)
    assert cells(made, system)[0] == cell
    assert any("maximum" in heading for heading in made.warnings) == (system != "canvas")


def test_a_comment_is_written_and_renewed_but_never_over_a_persons(tmp_path):
    moodle(tmp_path, "5501", "Ada Quill")
    moodle(tmp_path, "5502", "Bö Fern")
    made = run(tmp_path, "moodle", WORKSHEET)
    ours = "Autograder: 90 out of 100. Points lost on volume."
    assert column(made, "Feedback comments") == [ours, "- see me"]
    override(tmp_path, "*,volume,40")
    again = run(tmp_path, "moodle", made.content.decode().replace("- see me", f"{ours} Well done."))
    assert column(again, "Feedback comments") == ["Autograder: 100 out of 100.", f"{ours} Well done."]
    assert column(run(tmp_path, "moodle", WORKSHEET, comments=False), "Feedback comments") == ["", "- see me"]


def test_blackboard_gets_a_comment_where_its_download_has_the_column(tmp_path):
    add(tmp_path, "aquill")
    roster = BLACKBOARD.replace('880123"', '880123","Grading Notes","Feedback to Learner","Feedback Format"')
    made = run(tmp_path, "blackboard", roster.replace('""\n', '"","+1 agreed","","SMART_TEXT"\n'))
    assert (
        made.content.decode()
        .splitlines()[1]
        .endswith('"90","+1 agreed","Autograder: 90 out of 100. Points lost on volume.","SMART_TEXT"')
    )


@pytest.mark.parametrize("by_report", [False, True])
def test_the_worksheets_times_give_one_penalty_in_the_gradebook_and_the_feedback(tmp_path, by_report):
    moodle(tmp_path, "5501", "Ada Quill", submission_digest="first")
    moodle(tmp_path, "5502", "Bö Fern")
    update_policy(tmp_path, due="2025-10-05", timezone="Europe/Berlin", late_penalty=10)
    write_reports(tmp_path)
    if by_report:
        (tmp_path / "sheet.csv").write_text(WORKSHEET, encoding="utf-8")
        assert run_here("report", tmp_path, "--worksheet", tmp_path / "sheet.csv") == 0
    else:
        made = run(tmp_path, "moodle", WORKSHEET)
        assert column(made, "Grade") == ["81.00", "90.00"]
        assert made.warnings["Only a draft in Moodle, and graded as it stood"] == ["Bö Fern (5502)"]
    assert "2025-10-06 21:14 CEST" in page(tmp_path, "5501")


def test_work_that_changed_after_it_was_graded_is_blank_and_listed(tmp_path):
    moodle(tmp_path, "5501", "Ada Quill")
    made = run(tmp_path, "moodle", WORKSHEET.replace("6 October 2025", "6 October 2190"))
    assert column(made, "Grade")[0] == ""
    assert "Ada Quill (5501): newer work" in made.warnings["No grade until it is settled"]


def imported_by_moodle(path, participants):
    """The rules of Moodle's mod/assign/feedback/file/importziplib.php, from 4.1 on."""
    taken = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            folder, name = member.split("/")
            _, id, kind, plugin = folder.split("_")
            assert not name.startswith((".", "~")) and (kind, plugin) == ("assignsubmission", "file")
            for person in participants[int(id)]:
                assert taken.setdefault(person, archive.read(member)) == archive.read(member)
    return {person: content.decode() for person, content in taken.items()}


def test_the_moodle_zip_gives_each_settled_student_their_own_page(tmp_path):
    moodle(tmp_path, "5501", "Ada Quill", 10)
    moodle(tmp_path, "5502", "Bö Fern", 0, "needs_review")
    write_reports(tmp_path)
    override(tmp_path, "5501,,,,,Written after the reports")
    (tmp_path / "roster.csv").write_text(MOODLE.replace("Ada Quill", "../Ada_Quill"), encoding="utf-8")
    for _ in range(2):
        arguments = ["--roster", tmp_path / "roster.csv", "--feedback-zip", tmp_path / "back.zip"]
        assert run_here("export", tmp_path, "--to", "moodle", *arguments) == 0
    write_reports(tmp_path)
    assert imported_by_moodle(tmp_path / "back.zip", {5501: ["ada"]}) == {"ada": page(tmp_path, "5501")}


@pytest.mark.parametrize(
    ("by_group", "participants"),
    [(False, {61: ["cy"], 62: ["ada"], 63: ["bo"]}), (True, {61: ["ada", "bo"]})],
)
def test_every_member_of_a_moodle_group_gets_the_page(tmp_path, by_group, participants):
    moodle(tmp_path, "61", "Team 2")
    path = tmp_path / "back.zip"
    run(tmp_path, "moodle", GERMAN.format(group="Team_2"), feedback_zip=path, group_folders=by_group)
    assert imported_by_moodle(path, participants).keys() == {"ada", "bo"}


@pytest.mark.parametrize("ending", ["", ".zip", " - cells - Copy 2026.py"])
def test_the_brightspace_zip_has_the_downloads_own_folders(tmp_path, ending):
    folder = "310045-88120 - Ada Quill - Oct 5, 2026 914 PM"
    add(tmp_path, "310045", origin={"system": "brightspace", "name": "Ada Quill", "entry": folder + ending})
    add(tmp_path, "bfern")
    made = run(tmp_path, "brightspace", feedback_zip=tmp_path / "back.zip")
    assert zipfile.ZipFile(tmp_path / "back.zip").namelist() == [f"{folder}/feedback.html"]
    assert made.warnings["Not from this LMS's download, so not in the zip"] == ["bfern"]


@pytest.mark.parametrize(
    ("system", "name", "cause"),
    [
        ("canvas", "back.zip", "grader canvas post"),
        ("blackboard", "back.zip", "no upload of feedback files"),
        ("moodle", "roster.csv", "is the roster"),
        ("moodle", "download.zip", "other than feedback pages"),
    ],
)
def test_a_zip_that_cannot_serve_or_would_overwrite_work_is_refused(tmp_path, system, name, cause):
    add(tmp_path, "Ada Quill")
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr("Ada Quill_5501_assignsubmission_file/cells.py", "")
    with pytest.raises(InputError, match=cause):
        run(tmp_path, system, feedback_zip=tmp_path / name)
