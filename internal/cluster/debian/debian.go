// Package debian makes root file systems from Debian's packages, for machines that reach no image registry.
package debian

import (
	"context"
	"errors"
	"os/exec"
	"strings"

	"kindsoak/internal/base/cache"
	"kindsoak/internal/base/command"
)

const release = "trixie"

// Install writes a tar file of a configured minimal system with the packages.
func Install(ctx context.Context, tarFile string, packages ...string) error {
	return bootstrap(ctx, "minbase", tarFile, packages)
}

// Extract returns a cached tar file of the packages and their dependencies, unpacked but not configured.
func Extract(ctx context.Context, packages ...string) (string, error) {
	name := "debian-" + cache.Key(release, strings.Join(packages, ",")) + ".tar"
	return cache.File(ctx, name, func(path string) error {
		return bootstrap(ctx, "extract", path, packages)
	})
}

func bootstrap(ctx context.Context, variant, tarFile string, packages []string) error {
	if _, err := exec.LookPath("mmdebstrap"); err != nil {
		return errors.New("building an image needs mmdebstrap: " +
			"on Debian or Ubuntu, install mmdebstrap and debian-archive-keyring")
	}
	_, err := command.Run(ctx, "mmdebstrap", "--variant="+variant, "--format=tar",
		"--keyring=/usr/share/keyrings/debian-archive-keyring.gpg",
		"--include="+strings.Join(packages, ","), release, tarFile)
	return err
}
