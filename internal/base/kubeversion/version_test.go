package kubeversion

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"1.25": "v1.25.3", "v1.30": "v1.30.3", " 1.34.0 ": "v1.34.0", "v1.21.14": "v1.21.14",
	} {
		if got, err := Parse(text); err != nil || got.String() != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "latest", "1.3", "1.20", "1.99", "2.30", "1.34.", "1.34.3-rc.1"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
