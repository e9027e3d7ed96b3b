package manifest

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	blackedOut = "[secret]"
	// A shorter value is hidden only where it stands alone, or no text would be left to read.
	shortestWithinWords = 6
)

// noteSecrets keeps each value in the forms in which a log line or an event may have it.
func (s *Set) noteSecrets(o *Object) {
	if o.Kind != "Secret" {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		for _, entry := range o.root.at(field).children {
			value := entry.value
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && field == "data" {
				value = string(decoded)
			}
			forms := []string{base64.StdEncoding.EncodeToString([]byte(value))}
			for line := range strings.Lines(value) {
				// A lone bracket of a file is no secret.
				if line = strings.TrimSpace(line); strings.ContainsFunc(line, isWordPart) || line == value {
					quoted := strconv.Quote(line)
					forms = append(forms, line, quoted[1:len(quoted)-1])
				}
			}
			s.secrets = append(s.secrets, slices.Compact(forms)...)
		}
	}
}

// HasSecrets reports whether Scrub has anything to hide.
func (s *Set) HasSecrets() bool { return len(s.secrets) > 0 }

// Scrub hides the values of the manifests' Secrets.
func (s *Set) Scrub(text string) string {
	// Marking first keeps one value from breaking up another that overlaps it.
	var hidden []bool
	for _, secret := range s.secrets {
		for from := 0; secret != ""; {
			i := strings.Index(text[from:], secret)
			if i < 0 {
				break
			}
			start, end := from+i, from+i+len(secret)
			before, _ := utf8.DecodeLastRuneInString(text[:start])
			after, _ := utf8.DecodeRuneInString(text[end:])
			from = end
			if len(secret) < shortestWithinWords && (isWordPart(before) || isWordPart(after)) {
				continue
			}
			if hidden == nil {
				hidden = make([]bool, len(text))
			}
			for ; start < end; start++ {
				hidden[start] = true
			}
		}
	}
	if hidden == nil {
		return text
	}
	var out strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(blackedOut)
		}
	}
	return out.String()
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
