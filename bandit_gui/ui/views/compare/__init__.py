"""The Compare view: policies over many runs, against the theory."""
