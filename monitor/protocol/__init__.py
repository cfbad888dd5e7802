"""What crosses the wire. Everything is validated here, once, and nothing here raises on news."""
