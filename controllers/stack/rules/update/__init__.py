"""What a run that is due has to wait for."""
