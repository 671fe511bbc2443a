import os

# Or gRPC restarts its threads in each forked child, which may then abort before it can exec.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
