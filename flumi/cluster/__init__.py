"""The commands that inspect and change objects in a cluster, with the user's own permissions."""
