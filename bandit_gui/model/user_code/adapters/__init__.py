"""Recognising the shape of a plain class or function, and calling it in that shape."""
