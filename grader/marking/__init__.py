"""The marking pages: one file for each marker, who needs nothing but a browser."""
