package nodeimage

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kindsoak/internal/debian"
	"kindsoak/internal/oci"
)

// EtcdTag is the tag under which built images hold Debian's etcd. kubeadm must
// be told it, or it passes flags that only a newer etcd has.
const EtcdTag = "3.5.16-0"

// corefile stands in for kubeadm's, which the packaged CoreDNS is too old to read. It forwards nothing outward.
const corefile = `.:53 {
    errors
    health
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa
}
`

const listImages = `kubeadm config images list --kubernetes-version "$1" 2>/dev/null
sed -n 's/^ *sandbox_image = "\(.*\)"/\1/p' /etc/containerd/config.toml`

const importImages = `containerd >/tmp/containerd.log 2>&1 &
for _ in $(seq 100); do ctr version >/dev/null 2>&1 && break; sleep 0.1; done
ctr --namespace k8s.io images import --no-unpack - >/dev/null
kill $!; wait; rm /tmp/containerd.log`

// importSystemImages makes the images that kubeadm will ask for, and stores them in the node's runtime.
func importSystemImages(ctx context.Context, w workbench, r Request, bin string) error {
	refs, err := w.shell(ctx, nil, listImages, r.Version.String())
	if err != nil {
		return err
	}
	shared, err := sharedLayers(ctx)
	if err != nil {
		return err
	}
	images := map[string]v1.Image{}
	for _, ref := range strings.Fields(refs) {
		repository := ref[:strings.LastIndex(ref, ":")]
		if path.Base(repository) == "etcd" {
			ref = repository + ":" + EtcdTag
		}
		if images[ref], err = systemImage(path.Base(repository), r.Arch, bin, shared); err != nil {
			return fmt.Errorf("making %s: %w", ref, err)
		}
	}
	var archive bytes.Buffer
	if err := oci.Write(&archive, images); err != nil {
		return err
	}
	_, err = w.shell(ctx, &archive, importImages)
	return err
}

func sharedLayers(ctx context.Context) ([]v1.Layer, error) {
	rootfs, err := debian.Extract(ctx, "base-files", "libc6", "dash", "iptables", "nftables", "conntrack", "catatonit", "etcd-server")
	if err != nil {
		return nil, err
	}
	packages, err := oci.LayerFromFile(rootfs)
	if err != nil {
		return nil, err
	}
	// The packages' scripts, which would make these links, have not run.
	links, err := oci.Layer(oci.Links("/usr/sbin", "xtables-nft-multi",
		"iptables", "iptables-save", "iptables-restore", "ip6tables", "ip6tables-save", "ip6tables-restore")...)
	return []v1.Layer{packages, links}, err
}

func systemImage(program, arch, bin string, shared []v1.Layer) (v1.Image, error) {
	switch program {
	case "pause":
		return oci.Image(arch, v1.Config{Entrypoint: []string{"/usr/bin/catatonit", "-P"}}, shared...)
	case "etcd":
		return oci.Image(arch, v1.Config{Entrypoint: []string{"/usr/bin/etcd"}}, shared...)
	}
	data, err := os.ReadFile(filepath.Join(bin, program))
	if err != nil {
		return nil, err
	}
	installed := "/usr/local/bin/" + program
	files, entrypoint := []oci.File{{Path: installed, Data: data, Executable: true}}, []string{installed}
	if program == "coredns" {
		files = append(files, oci.File{Path: "/Corefile", Data: []byte(corefile)})
		entrypoint = []string{"/bin/sh", "-c", "exec coredns -conf /Corefile"}
	}
	own, err := oci.Layer(files...)
	if err != nil {
		return nil, err
	}
	return oci.Image(arch, v1.Config{Entrypoint: entrypoint}, shared[0], shared[1], own)
}
