"""Play it yourself: the class pulls the arms, and then meets the policies."""
