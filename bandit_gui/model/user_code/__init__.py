"""Users' own policies, run in child processes. This guards against accidents; it is no sandbox."""
