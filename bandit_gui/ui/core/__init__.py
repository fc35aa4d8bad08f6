"""What every part of the window shares: the document, playback, commands and theme."""
