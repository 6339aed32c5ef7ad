"""An autograder for lessons written with torch."""
