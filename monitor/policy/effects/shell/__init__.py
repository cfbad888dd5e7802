"""What a line of bash will run, as far as that can be told from its text."""
