"""Questions on each student's own code, with answers that come from running it."""
