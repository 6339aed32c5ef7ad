"""Searching a release for what students must not get."""

from grader.grading.suite import Suite
from grader.verify.leaks import find_leaks

from ..support.authoring import Draft


def test_each_of_two_hidden_files_with_one_name_is_sought(tmp_path):
    draft = Draft(tmp_path / "lesson")
    texts = {
        folder: f"the results that are expected of the case called {folder}" for folder in ("one", "two")
    }
    for folder, text in texts.items():
        draft.write(f"tests/hidden/{folder}/expected.txt", text)
    leaks = find_leaks(Suite(draft.load()), {folder: text.encode() for folder, text in texts.items()})
    assert leaks == [f"{folder} holds the hidden file expected.txt." for folder in texts]
