"""Tells the operator what happened: alerts, the notify command and the summary on return."""
