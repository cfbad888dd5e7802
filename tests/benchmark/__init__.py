"""Measures the installed program against baselines: `python -m tests.benchmark`."""
