"""The name that run_autograder gives. The code is in `grader.grading.gradescope`."""
