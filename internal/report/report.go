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

	"kindsoak/internal/app/lint"
	"kindsoak/internal/search/tune"
	"kindsoak/results"
	"kindsoak/results/compare"
)

// Format is a way of rendering.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	JUnit    Format = "junit"
	HTML     Format = "html"
)

// Formats returns every format.
func Formats() []Format { return []Format{Text, JSON, Markdown, JUnit, HTML} }

// Subject is a run, a comparison, or a run and its comparison with a baseline.
type Subject struct {
	Run        *results.Report
	Comparison *compare.Comparison
	// Lenient makes an inconclusive comparison a warning.
	Lenient bool
}

// Verdict judges the subject as a whole.
func (s Subject) Verdict() results.Verdict {
	verdict := results.Pass
	if s.Run != nil {
		verdict = s.Run.Verdict
	}
	if s.Comparison == nil || verdict == results.Fail {
		return verdict
	}
	switch compared := s.Comparison.Verdict; {
	case compared == compare.Regressed && len(s.Comparison.Problems) == 0:
		return results.Fail
	case compared == compare.Regressed, compared == compare.Inconclusive && !s.Lenient:
		return results.Invalid
	}
	return verdict
}

// Write renders the subject.
func Write(w io.Writer, format Format, s Subject) error {
	switch format {
	case JSON:
		if s.Run == nil {
			return writeJSON(w, s.Comparison)
		}
		judged := runJSON{*s.Run, s.Comparison, driftOf(s.Run.Cells)}
		judged.Verdict = s.Verdict()
		return writeJSON(w, judged)
	case JUnit:
		return writeJUnit(w, s)
	case HTML:
		return writeHTML(w, s)
	default:
		return outline(s).write(w, format)
	}
}

func (d document) write(w io.Writer, format Format) error {
	render := d.text
	if format == Markdown {
		render = d.markdown
	}
	_, err := io.WriteString(w, render())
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

type runJSON struct {
	results.Report
	Comparison *compare.Comparison `json:"comparison,omitempty"`
	Drift      *compare.Comparison `json:"drift,omitempty"`
}

func writeJSON[T runJSON | *compare.Comparison | results.Timeline | lint.Report | tune.Result](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// replayCommand returns the command that repeats a run, safe to paste into a shell.
func replayCommand(r *results.Report) string {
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
