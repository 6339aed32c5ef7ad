"""Is it their own work? A search for copies, and questions on a student's own code. No score changes."""
