"""A stand-in for the scheduler and the kubelet, which runs Pods as local processes."""
