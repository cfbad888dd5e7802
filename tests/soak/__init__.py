"""Many requests through random faults, each of which must get its own answer, once."""
