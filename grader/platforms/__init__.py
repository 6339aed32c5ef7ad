"""The systems that work comes from, a module or a folder each: names in, times in, grades out."""

from . import blackboard, brightspace, canvas, git, gradescope, moodle

# Canvas comes after the other LMSs, as its names are the least distinctive.
LAYOUTS = [each.LAYOUT for each in (gradescope, blackboard, moodle, brightspace, canvas, git)]
GRADEBOOKS = {each.LAYOUT.name: each.read_gradebook for each in (canvas, moodle, blackboard, brightspace)}
