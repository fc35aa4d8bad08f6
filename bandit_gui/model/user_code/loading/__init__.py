"""From a file, a notebook or a live object to code that has run in this process."""
