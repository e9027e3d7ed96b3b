package run

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kindsoak/internal/cluster"
)

// exportLogs keeps the nodes' logs, which hold all that the applications printed, without their Secrets.
func exportLogs(ctx context.Context, c *cluster.Cluster, dir string, cells []cellPlan) error {
	_ = c.ExportLogs(ctx, dir) // What a broken node still gives is worth having.
	cells = slices.DeleteFunc(slices.Clone(cells), func(cell cellPlan) bool { return !cell.app.HasSecrets() })
	if len(cells) == 0 {
		return nil
	}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if filepath.Ext(path) == ".gz" { // A rotated log.
			return os.Remove(path)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		text := string(data)
		for _, cell := range cells {
			text = cell.app.Scrub(text)
		}
		return os.WriteFile(path, []byte(text), 0o644)
	})
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	return nil
}
