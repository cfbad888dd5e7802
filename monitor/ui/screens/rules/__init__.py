"""The dialog that `L` opens: the rules in force, and the decisions that were made."""
