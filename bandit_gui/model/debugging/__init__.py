"""Questions about a played run: breakpoints, watches and checks against a reference."""
