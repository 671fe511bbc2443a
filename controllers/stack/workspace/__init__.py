"""The pods that Pulumi runs in."""
