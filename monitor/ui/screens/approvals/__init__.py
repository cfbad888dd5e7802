"""The queue, and the dialogs that lead from it to an answer."""
