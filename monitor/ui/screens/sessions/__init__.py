"""The list of sessions: to pick one from, or to watch them all."""
