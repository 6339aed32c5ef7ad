"""What is handed out, in each format, all generated from the lesson."""
