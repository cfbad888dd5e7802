"""What is known of particular programs."""
