"""What a person can do to a Stack. Each action makes the request that its command makes."""
