"""What a rule says, and which effects it matches."""
