package baseline

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// destination follows symbolic links, even to a file that is yet to be written, so that a link stays one.
// It makes the folder that the file needs.
func destination(name string) (string, error) {
	for {
		resolved, err := filepath.EvalSymlinks(name)
		if err == nil {
			return filepath.Abs(resolved)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return "", err // This also ends a loop of links.
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return "", err
		}
		folder, err := filepath.EvalSymlinks(filepath.Dir(name))
		if err != nil {
			return "", err
		}
		target, err := os.Readlink(name)
		if err != nil {
			return filepath.Abs(filepath.Join(folder, filepath.Base(name)))
		}
		if name = target; !filepath.IsAbs(target) {
			name = filepath.Join(folder, target)
		}
	}
}

// lockFolders keeps other updates away from the files. It locks their folders, as a file is replaced and a lock
// file would be left behind. The order is fixed, so that two updates cannot wait for each other.
func lockFolders(files []string) (unlock func(), err error) {
	var folders []string
	for _, name := range files {
		folders = append(folders, filepath.Dir(name))
	}
	slices.Sort(folders)
	var held []*flock.Flock
	unlock = func() {
		for _, lock := range held {
			_ = lock.Unlock() // The lock ends with the process at the latest.
		}
	}
	for _, folder := range slices.Compact(folders) {
		lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
		if err := lock.Lock(); err != nil {
			unlock()
			return nil, err
		}
		held = append(held, lock)
	}
	return unlock, nil
}

// replaceAll writes every file beside its place before it moves any there.
func replaceAll(contents map[string][]byte) error {
	var written []*renameio.PendingFile
	for name, data := range contents {
		beside := renameio.WithTempDir(filepath.Dir(name))
		pending, err := renameio.NewPendingFile(name, beside, renameio.WithStaticPermissions(0o644))
		if err != nil {
			return err
		}
		defer func() { _ = pending.Cleanup() }()
		if _, err := pending.Write(data); err != nil {
			return err
		}
		written = append(written, pending)
	}
	for _, pending := range written {
		if err := pending.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return nil
}
