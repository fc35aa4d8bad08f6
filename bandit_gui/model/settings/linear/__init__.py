"""Arms that are vectors, and pay by one unknown θ."""
