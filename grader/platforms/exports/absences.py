"""People in the roster who handed nothing in, and whether a zero would be fair to them."""

from ...errors import InputError
from ...grades.folder import Folder
from .matching import Index, Matches, identifiers
from .rosters import Person, Roster


def find_absent(folder: Folder, roster: Roster, matches: Matches) -> dict[Person, str]:
    """The roster's rows of those who are excused, dropped or waiting on an extension, each with its name."""
    origins = {name: absence.origin for name, absence in folder.absent.items()}
    index, found = Index(roster, origins), {}
    for name, origin in origins.items():
        team = index.teams.get(name)
        people = team.members if team else index.find(origin.system, name, identifiers(name, origin))[1]
        for person in people if team or len(people) == 1 else ():
            if person not in matches.students:
                found[person] = name
            elif folder.absent[name].reason != "dropped":
                raise InputError(
                    f"Nothing was exported. overrides.csv names {name}, whose work is graded as "
                    f"{matches.students[person]}. Write that name in the row, so that it applies."
                )
    return found


def refuse_unsafe_zeros(folder: Folder, matches: Matches, absent: dict[Person, str]) -> None:
    """While any work or excuse has no row, a zero might go to the very person whose it is."""
    excuses = [name for name, absence in folder.absent.items() if absence.reason != "dropped"]
    loose = [
        *matches.unmatched,
        *matches.anonymous,
        *(name for name in excuses if name not in absent.values()),
    ]
    if loose:
        raise InputError(
            f"--zero-missing could give 0 to the wrong person, as the roster has no row for "
            f"{', '.join(loose[:5])}. "
            "Correct the name, list a group in groups.csv, or take out with `grader drop` whoever has left."
        )
    if matches.lone:
        raise InputError(
            f"--zero-missing could give 0 to a group's other members: {min(matches.lone.values())}. "
            "Name the members of each group in groups.csv."
        )
