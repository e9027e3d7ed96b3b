package report

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	terminalWidth = 100
	columnGap     = "  "
	// narrowestWrap is the least width of a wrapped column, so that figures and headings are not broken.
	narrowestWrap = 14
)

// table is rows of plain text, the first of them the heading. Each format escapes them in its own way.
type table [][]string

func (t table) withoutBlankColumns() table {
	if len(t) < 2 {
		return t
	}
	kept := make(table, len(t))
	for column := range t[0] {
		if !slices.ContainsFunc(t[1:], func(row []string) bool { return row[column] != "" }) {
			continue
		}
		for i, row := range t {
			kept[i] = append(kept[i], row[column])
		}
	}
	return kept
}

// text wraps the widest columns until the table fits a terminal.
func (t table) text() string { return t.within(terminalWidth) }

// unwrapped keeps each row on one line, for output that is read like a log.
func (t table) unwrapped() string { return t.within(math.MaxInt) }

func (t table) within(limit int) string {
	widths := t.widths(limit)
	var out strings.Builder
	for _, row := range t {
		fields, height := make([][]string, len(row)), 0
		for i, field := range row {
			fields[i] = wrap(printable(field), widths[i])
			height = max(height, len(fields[i]))
		}
		for number := range height {
			var line strings.Builder
			for i, pieces := range fields {
				var piece string
				if number < len(pieces) {
					piece = pieces[number]
				}
				line.WriteString(piece + strings.Repeat(" ", widths[i]-utf8.RuneCountInString(piece)) + columnGap)
			}
			out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
		}
	}
	return out.String()
}

func (t table) widths(limit int) []int {
	var widths []int
	for _, row := range t {
		for i, field := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(printable(field)))
		}
	}
	total := len(columnGap) * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	for ; total > limit && slices.Max(widths) > narrowestWrap; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

// wrap breaks after a space, slash or hyphen where it can. It indents continuation lines.
func wrap(text string, width int) []string {
	const indent = "    "
	var lines []string
	rest := []rune(text)
	for margin := ""; ; margin = indent {
		room := width - len(margin)
		if len(rest) <= room {
			return append(lines, margin+string(rest))
		}
		cut := room
		for cut > 0 && rest[cut] != ' ' && !strings.ContainsRune("/-", rest[cut-1]) {
			cut--
		}
		if cut == 0 {
			cut = room
		}
		lines = append(lines, margin+string(rest[:cut]))
		for rest = rest[cut:]; len(rest) > 0 && rest[0] == ' '; {
			rest = rest[1:]
		}
	}
}
