"""Submissions that share code with each other, the reference or a known solution."""
