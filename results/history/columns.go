package history

import (
	"bytes"
	"encoding/json"
)

// batchScanner reads a line of requests in just the form that the Writer gives it. These lines are nearly all of a
// history: encoding/json takes minutes over a long one, and a streaming JSON library still twice as long as this.
type batchScanner struct {
	rest  []byte
	batch batch
}

// scan returns a batch that is good until the next call, or nil for a line of any other form.
func (s *batchScanner) scan(line []byte) *batch {
	b := &s.batch
	s.rest = line
	if s.skip(`{"requests":{"mode":"`) && s.mode() &&
		column(s, `","sent":[`, &b.Sent) && column(s, `,"latency":[`, &b.Latency) && column(s, `,"lag":[`, &b.Lag) &&
		column(s, `,"outcome":[`, &b.Outcome) && column(s, `,"connection":[`, &b.Connection) &&
		column(s, `,"replays":[`, &b.Replays) &&
		s.skip(`,"names":`) && s.names() &&
		column(s, routedTo, &b.RoutedTo) && column(s, `,"cutBy":[`, &b.CutBy) &&
		column(s, `,"answeredBy":[`, &b.AnsweredBy) &&
		s.skip("}}\n") {
		return b
	}
	return nil
}

const routedTo = `,"routedTo":[`

func (s *batchScanner) skip(text string) (found bool) {
	s.rest, found = bytes.CutPrefix(s.rest, []byte(text))
	return found
}

func (s *batchScanner) mode() bool {
	for _, s.batch.Mode = range Modes() {
		if s.skip(string(s.batch.Mode)) {
			return true
		}
	}
	return false
}

func (s *batchScanner) names() bool {
	end := bytes.Index(s.rest, []byte(routedTo)) // A name's own quotes are escaped.
	if end < 0 || json.Unmarshal(s.rest[:end], &s.batch.Names) != nil {
		return false
	}
	s.rest = s.rest[end:]
	return true
}

func column[T Micros | Outcome | int](s *batchScanner, opening string, into *[]T) bool {
	const maxDigits = 18
	if !s.skip(opening) {
		return false
	}
	numbers := (*into)[:0]
	number, sign, digits := int64(0), int64(1), 0
	for i, char := range s.rest {
		switch {
		case char-'0' <= 9 && (number > 0 || digits == 0):
			number, digits = 10*number+int64(char-'0'), digits+1
		case char == '-' && digits == 0 && sign > 0:
			sign = -1
		case char != ',' && char != ']', digits == 0, digits > maxDigits, int64(T(sign*number)) != sign*number:
			return false
		default:
			numbers = append(numbers, T(sign*number))
			if char == ']' {
				*into, s.rest = numbers, s.rest[i+1:]
				return true
			}
			number, sign, digits = 0, 1, 0
		}
	}
	return false
}
