"""Many runs of many policies, in lockstep."""
