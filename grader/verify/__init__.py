"""Grading the suite itself: wrong answers must fail, right ones must pass, and nothing may leak."""
