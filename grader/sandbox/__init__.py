"""Where students' code runs. docs/architecture.md says what it stops, and what it does not."""
