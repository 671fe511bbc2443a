"""A stand-in for scheduler and kubelet, which runs Pods as local processes."""
