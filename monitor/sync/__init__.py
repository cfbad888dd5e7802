"""Keeps state up to date with the service. It only reads."""
