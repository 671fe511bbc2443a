"""Makes a plan, and holds an update to it. Start reading at `planner`."""
