"""Child processes, and the limits on their time, memory and output."""
