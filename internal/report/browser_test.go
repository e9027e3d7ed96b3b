//go:build browser

package report

import (
	"cmp"
	"context"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestBrowserDrawsThePageFromAFile(t *testing.T) {
	dir := t.TempDir()
	page, picture := filepath.Join(dir, "report.html"), filepath.Join(dir, "report.png")
	if err := os.WriteFile(page, []byte(render(t, HTML, withHostileText(t))), 0o644); err != nil {
		t.Fatal(err)
	}
	browse := func(action string) string {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		args := strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
			--disable-component-update --disable-sync --window-size=1200,4000`)
		if os.Geteuid() == 0 {
			args = append(args, "--no-sandbox")
		}
		out, err := exec.CommandContext(ctx, cmp.Or(os.Getenv("CHROMIUM"), "chromium"), append(args, "--user-data-dir="+t.TempDir(), action, "file://"+page)...).Output()
		if err != nil {
			t.Fatalf("this test needs chromium on the PATH, or its path in CHROMIUM: %v", err)
		}
		return string(out)
	}
	if text, elements := shown(t, browse("--dump-dom")); !strings.Contains(text, hostile) || elements["img"] > 0 {
		t.Errorf("got %v", elements)
	}

	browse("--screenshot=" + picture)
	file, err := os.Open(picture)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	image, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	pixels := map[color.Color]int{}
	for y := range image.Bounds().Dy() {
		for x := range image.Bounds().Dx() {
			pixels[color.RGBAModel.Convert(image.At(x, y))]++
		}
	}
	// The key's own swatches have about a hundred pixels each.
	for name, shade := range map[string]color.RGBA{
		"ready": {0x1a, 0x7f, 0x37, 0xff}, "routed": {0x09, 0x69, 0xda, 0xff}, "preStop": {0xe8, 0xa3, 0x17, 0xff}, "failed": {0xcf, 0x22, 0x2e, 0xff},
	} {
		if pixels[shade] < 600 {
			t.Errorf("%d pixels show %s", pixels[shade], name)
		}
	}
}
