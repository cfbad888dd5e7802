"""Many sessions: which to stream and which to poll."""
