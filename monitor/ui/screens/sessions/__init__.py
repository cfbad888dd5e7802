"""The overview of many sessions."""
