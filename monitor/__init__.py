"""Watch a Claude Managed Agents session and answer its approvals. There is no public Python API."""

__version__ = "1.0.0"
