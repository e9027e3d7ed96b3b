package yamltree

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Error is a problem at a line of a file.
type Error struct {
	Line int
	// Remedy may be empty.
	Text, Remedy string
	// OverLimit is set if the input is too large, so that no more of it should be read.
	OverLimit bool
}

// Error has the form "line: text; remedy", to follow a file's name and a colon.
func (e *Error) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d: %s; %s", e.Line, e.Text, e.Remedy), "; ")
}

// Unrendered is the Text of an Error for a template's action, such as {{ .Values.name }}.
const Unrendered = "this is a template that has not been rendered"

func unrendered(line int) error {
	return &Error{Line: line, Text: Unrendered, Remedy: "render it first, or put the value in quotes"}
}

var (
	libraryError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	foreignLine  = regexp.MustCompile("\\A\\s*(//|```)|(?m)^```")
	// templateAction matches a template's action that stands where a key or a value would begin.
	templateAction = regexp.MustCompile(`^\s*(- +)?([\w./-]+: +)?\{[{%]`)
)

// explainSyntax recognises common mistakes for which the YAML library's message is misleading.
func explainSyntax(text string, err error) error {
	parts := libraryError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	if strings.Contains(parts[2], "max depth") {
		return tooDeep(max(line, 1))
	}
	if at := foreignLine.FindStringIndex(text); at != nil {
		const problem = "not valid YAML or JSON: the line is a Markdown code fence or a // comment"
		return &Error{Line: lineAt(text, at[1]), Text: problem, Remedy: "remove it"}
	}
	invalid := func(line int, problem, remedy string) error {
		return &Error{Line: max(line, 1), Text: "not valid YAML: " + problem, Remedy: remedy}
	}
	// Leave the anchor's name out of the message: it may be a password that begins with *.
	if _, name, ok := strings.Cut(parts[2], "unknown anchor '"); ok {
		name, _, _ = strings.Cut(name, "'")
		before, _, _ := strings.Cut(text, "*"+name)
		return invalid(lineAt(text, len(before)), "an alias has no anchor", "put a value that begins with * in quotes")
	}
	number := 0
	for content := range strings.Lines(text) {
		number++
		if number > line+1 && strings.HasPrefix(content, "---") {
			break
		}
		switch near := number <= line+1; {
		case number < line-1:
		case near && strings.HasPrefix(strings.TrimLeft(content, " "), "\t"):
			return invalid(number, "the line is indented with a tab", "use plain spaces")
		case near && strings.Contains(content, "\u00a0"):
			return invalid(number, "the line has a non-breaking space", "use plain spaces")
		case templateAction.MatchString(content): // The library may name the line at which the enclosing block began.
			return unrendered(number)
		}
	}
	return invalid(line, parts[2], "check the indentation and the quotes from here on")
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
