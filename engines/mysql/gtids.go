package mysql

import (
	"maps"
	"strconv"
	"strings"
)

// gtids has the last transaction of each origin. Replicas commit in order, so
// that stands for all those before it.
type gtids map[string]int

// add takes in a set as MySQL prints it: "uuid:1-5:tag:1-2,\nuuid:1".
func (g gtids) add(set string) gtids {
	for part := range strings.SplitSeq(set, ",") {
		uuid, rest, _ := strings.Cut(strings.TrimSpace(part), ":")
		origin := uuid
		for interval := range strings.SplitSeq(rest, ":") {
			if last, err := strconv.Atoi(interval[strings.IndexByte(interval, '-')+1:]); err == nil {
				g[origin] = max(g[origin], last)
			} else {
				origin = uuid + ":" + interval
			}
		}
	}
	return g
}

func (g gtids) covers(other gtids) bool {
	for origin, last := range other {
		if g[origin] < last {
			return false
		}
	}
	return true
}

// common returns the transactions that are in both.
func (g gtids) common(other gtids) gtids {
	both := maps.Clone(g)
	for origin, last := range both {
		both[origin] = min(last, other[origin])
	}
	return both
}

func (g gtids) size() (n int) {
	for _, last := range g {
		n += last
	}
	return n
}
