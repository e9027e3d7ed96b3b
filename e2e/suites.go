package e2e

import (
	"embed"

	"kindsoak/internal/suite"
)

//go:embed suites/*.yaml
var suiteFiles embed.FS

var builtIn = suite.Shelf{Files: suiteFiles, Dir: "suites"}

// Suites returns the names of the built-in suites.
func Suites() []string { return builtIn.Names() }
