"""One session in full, and the dialogs over it."""
