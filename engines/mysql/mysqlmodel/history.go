package mysqlmodel

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/engines/simulate"
)

// An origin is one process's run of commits. Each transaction inserts one row.
type origin struct {
	uuid, serverID string
	rows           map[int]int // by the number in the GTID
}

// A span is the transactions of an origin with the numbers from first to last.
type span struct {
	*origin
	first, last int
}

// A history is a set of transactions. Its cost grows with the failovers, not with the writes. No method changes one.
type history []span

func (h history) size() (n int) {
	for _, s := range h {
		n += s.last - s.first + 1
	}
	return n
}

// plus adds transactions that h does not have.
func (h history) plus(more history) history {
	sum := slices.Clone(h)
	for _, s := range more {
		i := slices.IndexFunc(sum, func(before span) bool { return before.origin == s.origin && before.last+1 == s.first })
		if i >= 0 {
			sum[i].last = s.last
		} else {
			sum = append(sum, s)
		}
	}
	return sum
}

// minus tells transactions apart by what they are, which is the ground truth.
func (h history) minus(other history) history {
	return h.cut(other, func(a, b *origin) bool { return a == b })
}

// minusGTIDs goes by GTID, as the server does, though a server that was cloned may have used one twice.
func (h history) minusGTIDs(other history) history {
	return h.cut(other, func(a, b *origin) bool { return a.uuid == b.uuid })
}

func (h history) cut(other history, same func(a, b *origin) bool) (rest history) {
	for _, s := range h {
		for s.first <= s.last {
			// The hole is the first part of s that other has, or else lies just past s.
			hole := span{first: s.last + 1, last: s.last + 1}
			for _, o := range other {
				if o.last >= s.first && o.first < hole.first && same(s.origin, o.origin) {
					hole = o
				}
			}
			if hole.first > s.first {
				rest = append(rest, span{s.origin, s.first, hole.first - 1})
			}
			s.first = hole.last + 1
		}
	}
	return rest
}

// last returns the highest number under one uuid.
func (h history) last(uuid string) (number int) {
	for _, s := range h {
		if s.uuid == uuid {
			number = max(number, s.last)
		}
	}
	return number
}

// rows returns the ids that were inserted, in order.
func (h history) rows() (ids []int) {
	for _, s := range h {
		for number := s.first; number <= s.last; number++ {
			ids = append(ids, s.rows[number])
		}
	}
	slices.Sort(ids)
	return ids
}

// String returns the GTID set.
func (h history) String() string {
	sorted := slices.Clone(h)
	slices.SortFunc(sorted, func(a, b span) int { return cmp.Or(strings.Compare(a.uuid, b.uuid), a.first-b.first) })
	var text []byte
	for i := 0; i < len(sorted); {
		s := sorted[i]
		if i == 0 {
			text = append(text, s.uuid...)
		} else if sorted[i-1].uuid != s.uuid {
			text = append(text, ",\n"+s.uuid...)
		}
		for i++; i < len(sorted) && sorted[i].uuid == s.uuid && sorted[i].first <= s.last+1; i++ {
			s.last = max(s.last, sorted[i].last)
		}
		text = fmt.Append(text, ":", s.first)
		if s.last > s.first {
			text = fmt.Append(text, "-", s.last)
		}
	}
	return string(text)
}

// parseGTIDs reads a GTID set.
func parseGTIDs(set string) (h history, err error) {
	for part := range strings.FieldsFuncSeq(set, func(r rune) bool { return r == ',' || r == '\n' || r == ' ' }) {
		uuid, intervals, _ := strings.Cut(part, ":")
		for interval := range strings.SplitSeq(intervals, ":") {
			from, to, ranged := strings.Cut(interval, "-")
			if !ranged {
				to = from
			}
			first, firstErr := strconv.ParseUint(from, 10, 30)
			last, lastErr := strconv.ParseUint(to, 10, 30)
			if firstErr != nil || lastErr != nil {
				return nil, simulate.SQLError(1772, "HY000", "Malformed GTID set specification '%s'.", set)
			}
			h = append(h, span{&origin{uuid: uuid}, int(first), int(last)})
		}
	}
	return h, nil
}
