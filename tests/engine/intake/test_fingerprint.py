"""A rerun skips an entry only if nothing in it has changed."""

import pytest

from grader.grades.store import Store
from grader.intake import read_class
from grader.intake.fingerprint import fingerprint
from grader.lesson import TEMPLATE, load_lesson

from ..support.downloads import write
from ..support.report_support import add, make_result

FILES = {"vectors.py": "x = 1", "data/a.csv": "1,2", "timestamp.txt": "2026-10-05 21:14:03 UTC"}


def of(folder, files, suffix=""):
    write(folder / "bo", FILES)
    write(folder / f"ada{suffix}", files)
    return fingerprint(read_class(folder, load_lesson(TEMPLATE))[0]._hand_in)


@pytest.mark.parametrize("suffix", ["", ".zip"])
def test_any_change_to_an_entry_changes_its_fingerprint(tmp_path, suffix):
    renamed = {name.replace("a.csv", "b.csv"): text for name, text in FILES.items()}
    changes = [{name: text + " "} for name, text in FILES.items()]
    changes += [{"proof.pdf": ""}, {".ipynb_checkpoints/a-checkpoint.ipynb": "{}"}]
    entries = [FILES, FILES, renamed, *(FILES | change for change in changes)]
    first, again, *others = (of(tmp_path / str(at), files, suffix) for at, files in enumerate(entries))
    assert first == again
    assert len({first, None, *others}) == 2 + len(others)


def test_a_large_entry_has_none(tmp_path):
    assert of(tmp_path, FILES | {"model.pt": bytes(9 * 2**20)}) is None


def test_a_fingerprint_holds_only_for_the_result_that_it_gave(tmp_path):
    def seen(mark):
        return Store(tmp_path, "shapes", "", ["ada"]).has_seen("ada", mark)

    store = Store(tmp_path, "shapes", "", ["ada"])
    assert not store.has_seen("ada", "one")
    store.put(make_result("ada", submission_digest="first"), {})
    store.finish()
    assert [seen("one"), seen("two"), seen(None)] == [True, False, False]
    # As a run leaves it that is killed after it has stored other work.
    add(tmp_path, "ada", submission_digest="second")
    assert not seen("one")
