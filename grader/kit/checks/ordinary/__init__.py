"""Ordinary tests: pytest and unittest files, and the test cells of an nbgrader notebook, as they are.

Each becomes a check with one case. On a student's machine, and for the reference, a test runs beside the
code. In grading it runs in the worker, and reaches the code through `sandbox.proxies`.
"""
