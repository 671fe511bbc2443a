"""Plans a Stack at another revision, in a pod of its own."""
