"""`python -m grader.gradescope.run ROOT`"""

from ..grading.gradescope.run import main, run

__all__ = ["main", "run"]

if __name__ == "__main__":
    main()
