package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

const extension = ".yaml"

// Shelf is a folder of suites that go by their names.
type Shelf struct {
	Files fs.FS
	Dir   string
}

// Names returns those of the shelf's suites.
func (s Shelf) Names() []string {
	files, _ := fs.Glob(s.Files, s.Dir+"/*"+extension) // The pattern is well-formed.
	for i, file := range files {
		files[i] = strings.TrimSuffix(path.Base(file), extension)
	}
	return files
}

// Open reads the shelf's suite of a name, or else the file at that path.
func (s Shelf) Open(name string) (Suite, error) {
	file, err := s.Files.Open(s.Dir + "/" + name + extension)
	if err != nil {
		file, err = os.Open(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return Suite{}, fmt.Errorf("suite %q is neither a file nor built in (%s)", name, strings.Join(s.Names(), ", "))
	}
	if err != nil {
		return Suite{}, err
	}
	defer func() { _ = file.Close() }()
	return Read(name, file)
}
