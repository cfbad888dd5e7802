"""What is true now, as a set of facts. No IO, no clock, no screen."""
