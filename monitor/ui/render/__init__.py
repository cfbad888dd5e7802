"""Pure functions from state to lines of text. Styles are named by meaning: see `palette`."""
