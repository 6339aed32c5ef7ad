"""Reading what instructors type: numbers, times, overrides.csv and policy.toml."""

import csv
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import InputError
from grader.grades.folder import Folder
from grader.grades.overrides import COLUMNS, read_overrides
from grader.grades.values import (
    describe_span,
    parse_number,
    parse_signed,
    parse_span,
    parse_time,
    plain,
    signed,
)

from ..support.report_support import HEADER, override, update_policy

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
TIMES = st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1)).map(
    lambda time: time.replace(second=0, microsecond=0)
)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("inputs")


@quick
@given(st.integers(0, 10**6), st.sampled_from(".,"))
def test_points_are_read_with_either_decimal_mark(cents, mark):
    assert parse_number(plain(cents / 100).replace(".", mark)) == cents / 100


@quick
@given(st.integers(-(10**6), 10**6), st.sampled_from(".,"), st.sampled_from(["-", "−", "'-", "- "]))
def test_an_adjustment_is_read_with_its_sign(cents, mark, minus):
    assert parse_signed(signed(cents / 100).replace(".", mark).replace("-", minus)) == cents / 100


@pytest.mark.parametrize("text", ["--1", "+-1", "1-", "1-2", "-", "+1,234", "2 points", "-inf"])
def test_an_unclear_adjustment_is_refused(text):
    with pytest.raises(ValueError, match="Write"):
        parse_signed(text)


@pytest.mark.parametrize("text", ["1,234", "-1", "+2", "85%", "3/5", "nan", "inf", "1e3", "1.2.3", ""])
def test_an_unclear_number_is_refused(text):
    with pytest.raises(ValueError, match="Write"):
        parse_number(text)


@quick
@given(TIMES, st.sampled_from(["%Y-%m-%d %H:%M", "%Y/%m/%d %H:%M", "%d %B %Y %H:%M", "%b %d, %Y %I:%M %p"]))
def test_a_clear_time_is_read(time, form):
    assert parse_time(time.strftime(form)) == time


@quick
@given(TIMES, st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y", "%y-%m-%d"]))
def test_any_other_time_is_read_rightly_or_refused(time, form):
    with suppress(ValueError):
        assert parse_time(time.strftime(f"{form} %H:%M")) == time


@pytest.mark.parametrize(
    "text",
    ["05/10/2026", "Oct 5", "Friday", "2026-10", "46300", "2026-10-05 9:00 CST", "2026-10-05 9:00 UTC+2"]
    + ["2026-10-05 23.59", "2026-02-30", "2026-13-05", "2026-10-05 09:00+99:00"],
)
def test_an_unclear_time_is_refused(text):
    with pytest.raises(ValueError, match="Write it as"):
        parse_time(text)


def test_a_date_alone_means_the_end_of_that_day():
    assert parse_time("2026-10-05") == datetime(2026, 10, 5, 23, 59)
    assert parse_time("5-Oct-26") == datetime(2026, 10, 5, 23, 59)
    assert parse_time("2026-10-05 00:00") == datetime(2026, 10, 5)
    assert parse_time("2026-10-05T12:00+02:00") == datetime(2026, 10, 5, 10, tzinfo=UTC)


@quick
@given(st.integers(1, 10**5))
def test_a_span_is_read_as_it_is_written(minutes):
    assert parse_span(describe_span(timedelta(minutes=minutes))) == timedelta(minutes=minutes)


@quick
@given(
    comment=st.text(st.characters(exclude_categories=["Cs", "Cc", "Zl", "Zp"]) | st.sampled_from('",;\n')),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    order=st.permutations(COLUMNS),
)
def test_a_comment_survives_any_way_of_saving(scratch, comment, delimiter, encoding, order):
    with (scratch / "overrides.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, order, delimiter=delimiter)
        writer.writeheader()
        writer.writerow({"student": "zoë", "score": "2,5", "comment": comment})
    (row,) = read_overrides(scratch)
    assert (row.student, row.score, row.comment) == ("zoë", 2.5, comment.strip())


@quick
@given(st.binary(max_size=30) | st.text('ab 019,;:."-/+dTZ\n\r', max_size=40).map(str.encode))
def test_any_rows_are_read_or_refused_with_the_files_name(scratch, rows):
    (scratch / "overrides.csv").write_bytes(HEADER.encode() + b"ada,,," + rows)
    try:
        assert read_overrides(scratch)[0].student == "ada"
    except InputError as error:
        assert "overrides.csv" in str(error)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ada,,ninety", ":3: the score 'ninety'"),
        ("ada,,,2", ":3: the extension '2' is unclear"),
        ("ada,,87,5", ":3: the extension '5' is unclear"),
        ("ada,,,01/02/2026", ":3: the extension '01/02/2026' can be read as more than one date"),
        ("ada,,,,,good, but late", ":3: the adjust 'but late' .* put double quotes around"),
        ("ada,,,,,good,, but late", ":3: ' but late' lies beyond the last column"),
        ("ada,,-2", ":3: the score '-2' has a sign. .* `adjust`"),
        ("ada,,,,,,10%", ":3: the adjust '10%' is not a number of points"),
        ('ada,,,,,"good\nbo,,3', ":3: .* Close every double quote"),
        (",area,3", ":3: the row names no student"),
    ],
)
def test_a_bad_row_is_refused_at_its_line(tmp_path, row, cause):
    override(tmp_path, "", row)
    with pytest.raises(InputError, match=cause):
        Folder(tmp_path)


def test_an_emptied_file_holds_no_overrides(tmp_path):
    (tmp_path / "overrides.csv").touch()
    assert read_overrides(tmp_path) == []


def test_a_misspelt_column_is_not_ignored(tmp_path):
    (tmp_path / "overrides.csv").write_text("student,points\nada,3\n")
    with pytest.raises(InputError, match="'points' is unknown"):
        Folder(tmp_path)


def test_a_title_spaces_and_a_column_of_notes_do_no_harm(tmp_path):
    text = 'Lab 3\n\n Student , Score, # why, Comments\nada, 3, asked, "Good, très"\n,,,\n'
    (tmp_path / "overrides.csv").write_text(text, encoding="cp1252")
    (row,) = read_overrides(tmp_path)
    assert (row.line, row.student, row.score, row.comment) == (4, "ada", 3, "Good, très")


def test_a_cell_may_be_as_long_as_a_pasted_picture(tmp_path):
    override(tmp_path, f"ada,,3,,,{'x' * 140_000}")
    assert len(read_overrides(tmp_path)[0].comment) == 140_000


@pytest.mark.parametrize(
    "name", ["overrides.xlsx", "overrides (1).csv", "Copy of overrides.csv", "groups.txt"]
)
def test_a_file_that_is_not_read_is_named(tmp_path, name):
    for each in (name, "overrides.csv", ".~lock.overrides.csv#", "overrides.csv~"):
        (tmp_path / each).write_text(HEADER)
    (notice,) = Folder(tmp_path).notices
    assert notice[1].startswith(f"{name} is not read")


def test_a_remark_may_have_any_number_of_commas(tmp_path):
    override(tmp_path, "# agreed with A, B, C, D, E, F, G, H, and I", "ada,,3")
    assert [row.student for row in read_overrides(tmp_path)] == ["ada"]


def test_a_column_of_notes_beside_the_first_six_stays_notes_unless_it_is_nearly_adjust(tmp_path):
    text = "student,task,score,extension,submitted,comment,{}\nada,,3,,,,2\n"
    (tmp_path / "overrides.csv").write_text(text.format("room"))
    assert read_overrides(tmp_path)[0].adjust is None
    (tmp_path / "overrides.csv").write_text(text.format("Adjustment"))
    assert read_overrides(tmp_path)[0].adjust == 2
    (tmp_path / "overrides.csv").write_text(text.format("ajust"))
    with pytest.raises(InputError, match="'ajust' is unknown"):
        Folder(tmp_path)


def test_the_policy_is_kept_and_changed_one_setting_at_a_time(tmp_path):
    update_policy(tmp_path, due=None)
    assert not (tmp_path / "policy.toml").exists()
    update_policy(tmp_path, due="5 Oct 2026", timezone="america/new york", late_penalty="0.5%")
    changed = update_policy(tmp_path, late_cap=30, timezone=None)
    assert changed == Folder(tmp_path).policy
    assert (
        changed.describe()
        == "Due 2026-10-05 23:59 EDT, 0.5% off for each day or part of a day late, at most 30%."
    )
    assert update_policy(tmp_path, due="none", late_penalty="none").describe() == "No due date is set."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("due = 2026-10-05", "has no time zone"),
        ("late_penalty = 10", "needs a due date"),
        ('\ntimezone = "Berlin"', "policy.toml:2: timezone 'Berlin' .* Europe/Berlin"),
        ('timezone = "EST"', "is not a time zone"),
        ("late_penalty = 0.1", 'Write 10 or "0.1%"'),
        ("slip_days = 2", "need a due date"),
        ('keep_higher = "maybe"', "Write true or false"),
        ('slip_days_spent_in = ["../gone"]', "gone, which holds no results"),
        ("late_cap = 110", "more than 100"),
        ("cutoff_days = 1.5", "whole number"),
        ("\n\npenalty = 10", "policy.toml:3: 'penalty' is not a setting"),
        ("due = 5 October", "line 1"),
    ],
)
def test_a_bad_policy_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Folder(tmp_path)
