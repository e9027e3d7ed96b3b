// Package bundle finds what kindsoak needs besides its own binary: the Linux
// program for pods, and kind's base files. A release's binary holds them,
// and any other gets them from the Go toolchain.
package bundle

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"kindsoak"
	"kindsoak/internal/base/cache"
	"kindsoak/internal/base/command"
)

//go:embed all:packed
var packed embed.FS

// Agent returns the path of kindsoak-agent for Linux on arch.
func Agent(ctx context.Context, arch string) (string, error) {
	name := "kindsoak-agent-linux-" + arch
	if program, err := packed.ReadFile("packed/" + name); err == nil {
		return cache.File(ctx, name+"-"+cache.Key(string(program)), func(path string) error {
			return os.WriteFile(path, program, 0o755)
		})
	}
	key, err := sourceKey()
	if err != nil {
		return "", err
	}
	return cache.File(ctx, name+"-"+key, func(path string) error {
		env := []string{"GOOS=linux", "GOARCH=" + arch, "CGO_ENABLED=0"}
		_, err := runGo(ctx, filepath.Dir(path), "the program for pods", env,
			"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/kindsoak-agent")
		return err
	})
}

// KindBaseFiles returns the entrypoint, units and configuration of kind's base
// image, from the version of kind that is linked in.
func KindBaseFiles(ctx context.Context, scratch string) (fs.FS, error) {
	const dir = "packed/kind-base-files"
	if _, err := fs.Stat(packed, dir); err == nil {
		return fs.Sub(packed, dir)
	}
	out, err := runGo(ctx, scratch, "a node image", nil, "mod", "download", "-json", "sigs.k8s.io/kind")
	if err != nil {
		return nil, err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal([]byte(out), &module); err != nil {
		return nil, fmt.Errorf("locating kind's module: %w", err)
	}
	return os.DirFS(filepath.Join(module.Dir, "images", "base", "files")), nil
}

// runGo runs the go command in a copy of the embedded module.
func runGo(ctx context.Context, scratch, wanted string, env []string, args ...string) (string, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return "", fmt.Errorf("making %s needs Go on the PATH, or a kindsoak from a release archive", wanted)
	}
	module := filepath.Join(scratch, "module")
	if err := os.CopyFS(module, kindsoak.AgentSource); err != nil {
		return "", err
	}
	cmd := command.New(ctx, "go", args...)
	cmd.Dir = module
	cmd.Env = append(append(os.Environ(), "GOWORK=off", "GOFLAGS="), env...)
	return command.Output(cmd)
}

func sourceKey() (string, error) {
	var contents []string
	err := fs.WalkDir(kindsoak.AgentSource, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") {
			return err
		}
		data, err := kindsoak.AgentSource.ReadFile(path)
		contents = append(contents, path, string(data))
		return err
	})
	return cache.Key(contents...), err
}
