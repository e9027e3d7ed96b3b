package render

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"kindsoak/internal/base/yamltree"
	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/helmchart"
)

const (
	chartFile = "Chart.yaml"
	// maxPath limits a template's path, because that appears in every message about its objects.
	maxPath = 253
)

func (l *loader) chart(ctx context.Context, name string) error {
	chart, err := helmchart.Load(ctx, name, l.Chart)
	if err != nil {
		return err
	}
	if l.rename != nil {
		chart.Name = l.rename(chart.Name)
	}
	templates := newOutlines(func(file string) []byte { return chart.File(strings.TrimPrefix(file, prefixOf(chart.Name))) })
	l.sources = append(l.sources, manifest.Source{Name: chart.Name, Chart: chart, Trace: templates.tracer(helmOutput{chart: chart.Name}.origins)})
	return nil
}

// prefixOf returns what precedes the path of a file within a chart.
func prefixOf(chart string) string {
	if chart == "." {
		return ""
	}
	return chart + "/"
}

// isLibrary recognises a chart that only holds templates for others. If its Chart.yaml is bad, Helm will say why.
func isLibrary(dir string) bool {
	file, err := os.Open(filepath.Join(dir, chartFile))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	chart, err := yamltree.ReadSettings(file)
	return err == nil && chart.At("type").Value == "library"
}

// helmOutput reads the `# Source:` comment that Helm puts above each document.
type helmOutput struct {
	// chart is its path or reference, if that is known.
	chart string
}

func (h helmOutput) origins(text string, documents []*yamltree.Node) []origin {
	origins := make([]origin, 0, len(documents))
	var current origin
	number := 0
	for line := range strings.Lines(text) {
		number++
		if name, isSource := strings.CutPrefix(line, "# Source: "); isSource {
			current = origin{file: h.pathOf(strings.TrimSpace(name)), skipped: number}
		}
		// In a pipe, other manifests may follow Helm's.
		if h.chart == "" && strings.HasPrefix(line, "---") {
			current = origin{}
		}
		for len(origins) < len(documents) && documents[len(origins)].Line <= number {
			origins = append(origins, current)
		}
	}
	return append(origins, make([]origin, len(documents)-len(origins))...)
}

// pathOf converts a `# Source:` path to a file's path. The former begins with the chart's name, which may differ from its directory's.
func (h helmOutput) pathOf(name string) string {
	_, within, _ := strings.Cut(name, "/")
	switch {
	case !strings.Contains(name, "/templates/") && !strings.Contains(name, "/crds/"):
		return ""
	case !filepath.IsLocal(name) || !filepath.IsLocal(within) || len(name) > maxPath:
		return ""
	case h.chart == "":
		return name
	}
	return prefixOf(h.chart) + within
}
