"""Files: exports, replays and the decision log. Their formats are in docs/formats.md."""
