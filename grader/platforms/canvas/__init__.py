"""Canvas through its API: submissions in, grades and feedback pages out."""

import re

# How the name of a fetched folder ends. No name that a person chose looks like it.
CANVAS_ID = re.compile(r"-canvas(\d+)$")
