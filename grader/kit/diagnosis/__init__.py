"""Say where a failure comes from, and which known mistake it is."""
