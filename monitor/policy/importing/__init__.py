"""Turns the permissions of Claude Code's settings into a policy that is never looser."""
