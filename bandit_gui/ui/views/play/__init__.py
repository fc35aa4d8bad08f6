"""The Play it yourself view: the user pulls the arms, and is compared with policies."""
