package doctor

import (
	"os"
	"path/filepath"
	"testing"

	"kindsoak/internal/engine"
)

func TestEachShortfallHasARemedy(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "max_user_instances"), []byte("100\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	checks := append(ofEngine(engine.Info{CPUs: 1, MemoryBytes: 8 * gibibyte, CgroupDriver: "none"}), inotify(dir)...)
	want := map[string]State{
		"engine": OK, "cgroups": Failed, "cpu": Failed, "memory": OK, "inotify instances": Warning, "inotify watches": Unknown, "disk": Unknown,
	}
	for _, check := range append(checks, disk(filepath.Join(dir, "elsewhere"))) {
		if check.State != want[check.Name] || (check.Remedy == "") != (check.State == OK) {
			t.Errorf("got %+v, want %s", check, want[check.Name])
		}
	}
}
