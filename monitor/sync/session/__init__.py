"""Keeps one session in step: its streams, its history and its children."""
