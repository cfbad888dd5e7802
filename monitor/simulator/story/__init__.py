"""What happens in the demo: the agents, their lines, and the pace at which they work."""
