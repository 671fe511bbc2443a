"""Each figure is measured beside its baseline, in one run. Run them with `make bench`."""
