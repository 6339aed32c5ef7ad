"""Where students' code runs. docs/sandbox.md says what it stops, and what it does not."""
