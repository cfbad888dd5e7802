"""Moved. This goes with the rest of this folder."""

from monitor.policy.effects.shell.lines import *  # noqa: F403
