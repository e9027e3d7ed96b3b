// Package report renders results for people and for programs.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"

	"kindsoak/results"
)

// Format is a way of rendering.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
)

// Formats returns every format.
func Formats() []Format { return []Format{Text, JSON} }

// Run renders a run.
func Run(w io.Writer, format Format, r results.Report) error {
	if format == JSON {
		return writeJSON(w, r)
	}
	_, err := io.WriteString(w, runText(r))
	return err
}

// Timeline renders one fault, as text or JSON.
func Timeline(w io.Writer, format Format, t results.Timeline) error {
	if format == JSON {
		return writeJSON(w, t)
	}
	_, err := io.WriteString(w, timelineText(t))
	return err
}

func writeJSON[T results.Report | results.Timeline](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// replayCommand returns the command that repeats a run, safe to paste into a shell.
func replayCommand(r results.Report) string {
	return shellescape.QuoteCommand(slices.Concat([]string{"kindsoak"}, r.Replay))
}

// printable keeps text from a cluster or a file on one line, and from acting on a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

func seconds(s *results.Seconds) string {
	if s == nil {
		return "-"
	}
	return fmt.Sprintf("%.2f s", *s)
}
