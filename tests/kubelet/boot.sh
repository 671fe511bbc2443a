# The guest's first process. It starts a node's programs, and then runs the tests' commands.
set -e
export PATH=/usr/local/bin:/usr/sbin:/usr/bin
mountpoint -q /proc || mount -t proc proc /proc
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir -p /dev/pts /dev/shm
mountpoint -q /dev/pts || mount -t devpts devpts /dev/pts
mount --make-rshared /
hostname localhost
echo "127.0.0.1 localhost" > /etc/hosts

modprobe -a overlay br_netfilter nf_conntrack
sysctl -q net.ipv4.ip_forward=1
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
# QEMU drops what is sent this way, but a Service's address needs a route before it is translated.
ip route add default via 10.0.2.2
mkdir -p /etc/cni/net.d
cp /config/network.conflist /etc/cni/net.d

start() { "$@" > "/var/log/$1.log" 2>&1 & }
start containerd --config=/config/containerd.toml
until ctr version > /dev/null 2>&1; do sleep 0.2; done
start kubelet --config=/config/kubelet.json --kubeconfig=/config/kubeconfig --node-ip=10.0.2.15
start kube-proxy --kubeconfig=/config/kubeconfig --cluster-cidr=10.244.0.0/24 \
    --conntrack-max-per-core=0
start coredns -conf /config/Corefile

# A request is one line of base64. Its answer is the exit status, and the output in base64.
set +e
exec 3<> /dev/ttyS1
stty raw -echo <&3
echo ready >&3
while read -r request <&3; do
    echo "$request" | base64 -d > /run/request
    sh -e /run/request > /run/answer 2>&1 3>&-
    echo "$? $(base64 -w0 /run/answer)" >&3
done
