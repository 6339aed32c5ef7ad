"""Load a student's code, one top-level statement at a time."""
