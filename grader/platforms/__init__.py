"""The systems that work comes from: names in, times in, grades out."""
