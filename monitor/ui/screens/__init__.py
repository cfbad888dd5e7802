"""One module for each screen or dialog, grouped by what they show."""
