"""An experiment, and one run of it."""
