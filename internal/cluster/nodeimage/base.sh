# Turns a minimal Debian, with kind's base files unpacked over it, into a node.
set -eu

# Units that expect real hardware or a real boot.
rm -f /etc/systemd/system/*.wants/* \
  /usr/lib/systemd/system/multi-user.target.wants/* \
  /usr/lib/systemd/system/local-fs.target.wants/* \
  /usr/lib/systemd/system/basic.target.wants/* \
  /usr/lib/systemd/system/sockets.target.wants/*udev* \
  /usr/lib/systemd/system/sockets.target.wants/*initctl* \
  /usr/lib/systemd/system/sysinit.target.wants/systemd-tmpfiles-setup.service
systemctl mask systemd-binfmt.service
systemctl enable containerd.service kubelet.service undo-mount-hacks.service
echo ReadKMsg=no >>/etc/systemd/journald.conf
ln -sf /usr/lib/systemd/systemd /sbin/init

# Raising limits and lowering OOM scores need CAP_SYS_RESOURCE, which the host may lack.
sed -i -e 's#/usr/local/bin/containerd#/usr/bin/containerd#' -e '/^Limit.*=infinity/d' -e '/^OOMScoreAdjust/d' \
  /etc/systemd/system/containerd.service
sed -i -e 's/restrict_oom_score_adj = false/restrict_oom_score_adj = true/' -e '/base_runtime_spec/d' \
  /etc/containerd/config.toml

# The kubelet and the runtime have small heaps, and would spend much of their time collecting them.
mkdir -p /etc/systemd/system.conf.d
printf '[Manager]\nDefaultEnvironment=GOGC=400\n' >/etc/systemd/system.conf.d/gogc.conf

# Only Docker Desktop knows this name, and answers at once. With IP forwarding off, the question would hold up each boot.
sed -i "/host.docker.internal/s/timeout 5 /timeout 0.3 /" /usr/local/bin/entrypoint

# Debian's defaults include settings that are global to the host's kernel.
rm -f /usr/lib/sysctl.d/*
echo net.ipv4.ip_forward=1 >/etc/sysctl.d/20-forward.conf

mkdir -p /etc/kubernetes/manifests /etc/cni/net.d /opt/cni
ln -s /usr/lib/cni /opt/cni/bin

# kindnet's image cannot be had. containerd fills in this template when the kubelet learns its pod range.
cat >/etc/cni/kindsoak.template <<'END'
{"cniVersion": "0.3.1", "name": "kindsoak", "plugins": [
  {"type": "ptp", "ipMasq": false, "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam-state",
    "routes": [{"dst": "0.0.0.0/0"}], "ranges": [[{"subnet": "{{.PodCIDR}}"}]]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
END
cat >>/etc/containerd/config.toml <<'END'

[plugins."io.containerd.grpc.v1.cri".cni]
  conf_template = "/etc/cni/kindsoak.template"
END
