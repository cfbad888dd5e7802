"""The inbox of open requests, the rules in force, and the sending of answers."""
