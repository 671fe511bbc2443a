"""The parts of a Stack's status. Each module is the only one that changes its fields."""
