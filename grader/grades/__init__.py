"""Own the output folder: results, marks, policy, history, and the arithmetic of a grade."""
