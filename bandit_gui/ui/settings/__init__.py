"""What each setting adds to the window, in a folder named after its kind. See `parts`."""
