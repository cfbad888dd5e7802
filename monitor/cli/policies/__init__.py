"""What the actions of `policy` do, with a module to each."""
