"""Turns a request into a list of what it does. Rules, warnings and offers all read that list."""
