"""Supervise Claude Managed Agents sessions from a terminal. There is no public Python API."""

__version__ = "1.2.0"
