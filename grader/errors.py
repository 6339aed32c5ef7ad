"""The two ways a command can fail, each with its exit status."""


class InputError(Exception):
    """Bad usage or input. The message names the cause and the remedy; the command exits with 2."""


class KitError(Exception):
    """A fault of the grader or of the lesson's tests, never of a student; the command exits with 1."""
