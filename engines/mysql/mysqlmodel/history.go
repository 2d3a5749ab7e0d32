package mysqlmodel

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/engines/simulate"
)

// A transaction inserts one row.
type transaction struct {
	uuid     string
	number   int
	serverID string
	row      int
	// acknowledged means that its client was told that it is safe.
	acknowledged bool
}

// A history is a log of transactions.
type history []*transaction

// has goes by GTID, as the server does, though a server that was cloned may have used one twice.
func (h history) has(t *transaction) bool {
	return slices.ContainsFunc(h, func(other *transaction) bool { return other.uuid == t.uuid && other.number == t.number })
}

// last returns the highest number of one origin.
func (h history) last(uuid string) (number int) {
	for _, t := range h {
		if t.uuid == uuid {
			number = max(number, t.number)
		}
	}
	return number
}

// String returns the GTID set.
func (h history) String() string {
	numbers := map[string][]int{}
	for _, t := range h {
		numbers[t.uuid] = append(numbers[t.uuid], t.number)
	}
	var sets []string
	for _, uuid := range slices.Sorted(maps.Keys(numbers)) {
		set, all := []byte(uuid), slices.Sorted(slices.Values(numbers[uuid]))
		for i, n := range all {
			if i == 0 || all[i-1] != n-1 {
				set = fmt.Append(set, ":", n)
			} else if i == len(all)-1 || all[i+1] != n+1 {
				set = fmt.Append(set, "-", n)
			}
		}
		sets = append(sets, string(set))
	}
	return strings.Join(sets, ",\n")
}

// covers reports whether h has all of a GTID set.
func (h history) covers(set string) (bool, error) {
	for part := range strings.FieldsFuncSeq(set, func(r rune) bool { return r == ',' || r == '\n' || r == ' ' }) {
		uuid, intervals, _ := strings.Cut(part, ":")
		for interval := range strings.SplitSeq(intervals, ":") {
			from, to, ranged := strings.Cut(interval, "-")
			if !ranged {
				to = from
			}
			first, firstErr := strconv.Atoi(from)
			last, lastErr := strconv.Atoi(to)
			if firstErr != nil || lastErr != nil {
				return false, simulate.SQLError(1772, "HY000", "Malformed GTID set specification '%s'.", set)
			}
			for n := first; n <= last; n++ {
				if !h.has(&transaction{uuid: uuid, number: n}) {
					return false, nil
				}
			}
		}
	}
	return true, nil
}
