"""Moved. This goes with the rest of this folder."""

from monitor.policy.effects.shell.words import *  # noqa: F403
