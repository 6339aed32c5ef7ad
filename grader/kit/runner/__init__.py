"""Run the public checks on a student's own machine: under pytest, or in a notebook."""
