"""Grading inside an nbgrader course. nbgrader_config.py names the plugins in here."""
