"""How a client reaches the service: sockets, paths, pages and the checks on what it sends."""
