"""From an output folder to feedback pages, the class report, grades.csv and gradebook imports.

Only the output folder is read: never the lesson, and never a submission. The code listings and the
similarity search use a result's `code` field, a copy of `Submission.modules`.
"""
