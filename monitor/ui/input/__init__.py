"""From the terminal to a screen: the keys, and the guard that they pass."""
