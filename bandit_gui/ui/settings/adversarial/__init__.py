"""The adversarial setting in the window."""
