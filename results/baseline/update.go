package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kindsoak/results/history"
)

// ErrUnsound tells that a run has invalid cells or is incomplete, and so cannot become a baseline.
var ErrUnsound = errors.New("nothing was written")

// Change is one cell before and after an update. Either may be nil.
type Change struct {
	File          string
	Before, After *Cell
}

// Update stores a Set's cells in the baseline at path: one file if it ends in
// ".json", and otherwise a folder. Other cells stay, unless prune is set and they
// are of a version that the Set has. Nothing is written unless all can be read.
func Update(path string, set Set, prune bool) ([]Change, error) {
	if err := set.sound(); err != nil {
		return nil, err
	}
	byFile := map[string][]Cell{}
	for _, cell := range set.Cells {
		name := path
		if !strings.HasSuffix(path, extension) {
			name = filepath.Join(path, unsafeInNames.ReplaceAllString(set.Suite+"_"+cell.Kubernetes, "-")+extension)
		}
		byFile[name] = append(byFile[name], cell)
	}
	var changes []Change
	contents := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		old, err := readFile(name)
		if err == nil && old.Suite != set.Suite {
			err = fmt.Errorf("%s is a baseline of the suite %s, not of %s", name, old.Suite, set.Suite)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		cells, changed := merge(name, old.Cells, byFile[name], prune)
		if contents[name], err = encode(file{history.FormatVersion, set.Suite, cells}); err != nil {
			return nil, err
		}
		changes = append(changes, changed...)
	}
	return changes, replaceAll(contents)
}

var unsafeInNames = regexp.MustCompile(`^\.|[^\pL\pN._-]`)

func (s Set) sound() error {
	reasons := slices.Clone(s.Problems)
	for id, reason := range s.Invalid {
		reasons = append(reasons, fmt.Sprintf("%s is invalid: %s", id, reason))
	}
	if len(s.Cells)+len(reasons) == 0 {
		reasons = append(reasons, "no cell was measured")
	}
	if slices.Sort(reasons); len(reasons) > 0 {
		return fmt.Errorf("%w:\n  %s", ErrUnsound, strings.Join(reasons, "\n  "))
	}
	return nil
}

func merge(name string, old, measured []Cell, prune bool) ([]Cell, []Change) {
	var changes []Change
	for _, cell := range measured {
		changes = append(changes, Change{name, Set{Cells: old}.Find(cell.CellID), &cell})
	}
	cells := slices.Clone(measured)
	for _, cell := range old {
		switch {
		case Set{Cells: measured}.Find(cell.CellID) != nil:
		case prune && slices.ContainsFunc(measured, func(other Cell) bool { return other.Kubernetes == cell.Kubernetes }):
			changes = append(changes, Change{name, &cell, nil})
		default:
			cells = append(cells, cell)
		}
	}
	slices.SortFunc(cells, func(a, b Cell) int { return cmp.Compare(a.String(), b.String()) })
	return cells, changes
}

// encode gives each fault one line, so that a file stays short and its diff readable.
func encode(f file) ([]byte, error) {
	indented, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return nil, err
	}
	const faultIndent = "        "
	var out bytes.Buffer
	for line := range strings.SplitSeq(string(indented), "\n") {
		rest, deep := strings.CutPrefix(line, faultIndent)
		if deep && (strings.HasPrefix(rest, " ") || strings.HasPrefix(rest, "}")) {
			out.WriteString(" " + strings.TrimSpace(rest))
		} else {
			out.WriteString("\n" + line)
		}
	}
	return append(out.Bytes()[1:], '\n'), nil
}

// replaceAll writes every file beside its place before it moves any there.
func replaceAll(contents map[string][]byte) error {
	written := map[string]string{}
	for name, data := range contents {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		temporary, err := os.CreateTemp(filepath.Dir(name), ".baseline-*")
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(temporary.Name()) }()
		_, err = temporary.Write(data)
		if err := errors.Join(err, temporary.Chmod(0o644), temporary.Sync(), temporary.Close()); err != nil {
			return err
		}
		written[name] = temporary.Name()
	}
	for name, temporary := range written {
		if err := os.Rename(temporary, name); err != nil {
			return err
		}
	}
	return nil
}
