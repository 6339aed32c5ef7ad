"""Submissions that are named after a group, and the members that the roster lists for it."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ...grades.results import Origin
from ...grades.values import bare, fold, tidy
from .rosters import Person, Roster


class Team(NamedTuple):
    name: str
    members: list[Person]


def find_teams(
    roster: Roster, origins: dict[str, Origin], is_one_person: Callable[[str, Origin], bool]
) -> dict[str, Team]:
    """The header of the groups' column follows the user's language, so it is found by what it holds."""
    best: dict[str, Team] = {}
    for column in roster.group_columns:
        is_headed = bool(re.search(r"\b(group|team)s?\b", fold(roster.table.header[column])))
        teams: dict[str, dict[str, Team]] = defaultdict(dict)
        for person in roster.people:
            name = tidy(person.row.cells[column])
            # Under an unknown header, a bare number is more likely a grade than a group.
            if (key := bare(name)) and (is_headed or not key.isdigit()):
                teams[key].setdefault(name, Team(name, [])).members.append(person)
        found = {}
        for student, origin in origins.items():
            is_own = origin.system == roster.system != "canvas"
            names = (
                [origin.ids.get("group", ""), origin.name, origin.ids.get("username", "")] if is_own else []
            )
            names += [student] if is_headed and origin.system == "folder" else []
            team = next(filter(None, (_named(name, teams) for name in names)), None)
            # Moodle's own column is beyond doubt. Anywhere else, a person of that name comes first.
            if team and ((is_headed and origin.system == "moodle") or not is_one_person(student, origin)):
                found[student] = team
        best = max(best, found, key=len)
    return best


def _named(name: str, teams: dict[str, dict[str, Team]]) -> Team | None:
    alike = list(teams.get(bare(name), {}).values())
    if len(alike) > 1:  # Team 1.1 beside Team 11
        alike = [team for team in alike if fold(team.name.replace("_", " ")) == fold(name.replace("_", " "))]
    return alike[0] if len(alike) == 1 else None
