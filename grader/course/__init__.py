"""The names that nbgrader_config.py gives. The code is in `grader.grading.nbgrader`."""
