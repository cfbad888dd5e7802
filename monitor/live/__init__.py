"""Keeps state in step with the service: follows streams, fills gaps and sends answers."""
