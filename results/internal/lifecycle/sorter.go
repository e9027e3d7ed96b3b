package lifecycle

import (
	"cmp"
	"slices"

	"kindsoak/results/history"
)

// sorterReach is by how many items one may be out of place. A generator has at most 12,516 requests in flight.
const sorterReach = 1 << 15

// Sorter puts a stream that is roughly in the order of time into order, in constant memory.
type Sorter[T history.Event | history.Micros] struct {
	// At returns an item's time, and Emit is given each item in turn.
	At   func(*T) history.Micros
	Emit func(T)

	held []T
}

// Add takes the next item.
func (s *Sorter[T]) Add(item T) {
	if s.held = append(s.held, item); len(s.held) == 2*sorterReach {
		s.release(sorterReach)
	}
}

// Finish emits what is still held.
func (s *Sorter[T]) Finish() {
	s.release(len(s.held))
	s.held = nil
}

func (s *Sorter[T]) release(count int) {
	order := make([]int, len(s.held))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(s.At(&s.held[a]), s.At(&s.held[b])), a-b) })
	for _, i := range order[:count] {
		s.Emit(s.held[i])
	}
	kept := order[count:]
	slices.Sort(kept)
	for to, from := range kept {
		s.held[to] = s.held[from]
	}
	s.held = s.held[:len(kept)]
}
