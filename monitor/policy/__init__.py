"""Decides which requests need a person. No IO, no clock, no screen."""
