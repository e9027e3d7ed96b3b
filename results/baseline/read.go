package baseline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kindsoak/results/history"
)

const (
	extension = ".json"
	maxBytes  = 64 << 20
)

// file is one baseline file. In a folder, each suite and version has its own.
type file struct {
	FormatVersion int    `json:"formatVersion"`
	Suite         string `json:"suite"`
	Cells         []Cell `json:"cells"`
}

// Read returns a Set for each suite in a baseline, which is a file or a folder of them.
func Read(path string) ([]Set, error) {
	paths, err := filesAt(path)
	if err != nil {
		return nil, err
	}
	var sets []Set
	for _, path := range paths {
		f, err := readFile(path)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(sets, func(set Set) bool { return set.Suite == f.Suite })
		if i < 0 {
			i, sets = len(sets), append(sets, Set{Suite: f.Suite})
		}
		for _, cell := range f.Cells {
			if sets[i].Find(cell.CellID) != nil {
				return nil, fmt.Errorf("%s: the baseline holds %s twice", path, cell.CellID)
			}
			sets[i].Cells = append(sets[i].Cells, cell)
		}
	}
	return sets, nil
}

func filesAt(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, extension) && !strings.HasPrefix(name, ".") {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	return paths, err
}

func readFile(path string) (file, error) {
	source, err := os.Open(path)
	if err != nil {
		return file{}, err
	}
	defer func() { _ = source.Close() }()
	data, err := io.ReadAll(io.LimitReader(source, maxBytes+1))
	var f file
	if err == nil {
		f, err = decode(data)
	}
	if err != nil {
		return file{}, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func decode(data []byte) (file, error) {
	if len(data) > maxBytes {
		return file{}, errors.New("a baseline file may have at most 64 MiB")
	}
	var f file
	// A newer format may have another shape, so its version is the better complaint.
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &f); err != nil && f.FormatVersion <= history.FormatVersion {
		return file{}, fmt.Errorf("the baseline is truncated or corrupt: %w", err)
	}
	if err := history.CheckFormat(f.FormatVersion); err != nil {
		return file{}, err
	}
	if len(f.Cells) == 0 {
		return file{}, errors.New("the baseline is corrupt: it has no cells")
	}
	for i, cell := range f.Cells {
		if err := cell.check(); err != nil {
			return file{}, fmt.Errorf("the baseline is corrupt: cell %d (%s) %w", i+1, cell.CellID, err)
		}
	}
	return f, nil
}

// check finds what a bad merge or a hand's edit leaves behind.
func (c Cell) check() error {
	if c.Kubernetes == "" || c.Workload == "" || c.Conditions.Rate < 1 || len(c.Faults) == 0 {
		return errors.New("lacks its name, its rate or its faults")
	}
	for _, mode := range history.Modes() {
		var failed int64
		for _, fault := range c.Faults {
			if failed += fault.Failed[mode]; fault.Failed[mode] < 0 {
				return errors.New("has a negative count")
			}
		}
		if traffic := c.Modes[mode]; failed != traffic.Failed || traffic.Requests < max(1, failed) {
			return fmt.Errorf("has faults that do not add up to its totals on %s connections", mode)
		}
	}
	return nil
}
