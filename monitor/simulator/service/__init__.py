"""What the service holds, and what a script can have it do."""
