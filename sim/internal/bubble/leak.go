package bubble

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/driftsim/driftsim/sim/internal/brief"
)

// A Tolerance says which goroutines may be left in a bubble. The zero value allows none.
type Tolerance struct {
	// PerSite is how many may come from one go statement, unless they are the driver's.
	PerSite int
	// Code is a comparable value that is the same for bubbles that run the same code.
	Code any
	// Release drops the state that those goroutines would keep in memory. They never run again.
	Release func()
}

// Tolerate sets the tolerance. Only the function given to [Run] may call it.
func (b *Bubble) Tolerate(t Tolerance) { b.tolerance.Store(&t) }

// Drive marks the calling goroutine as the driver.
func (b *Bubble) Drive() { b.driver.Store(new(current().id())) }

// leaks is called when goroutines have outlived the bubble.
func (b *Bubble) leaks() error {
	t := cmp.Or(b.tolerance.Load(), new(Tolerance))
	if t.Release != nil {
		t.Release()
	}
	if b.Interrupted() || t.Code != nil && !records.due(t.Code) {
		return nil
	}
	err := leakError(b.piles(b.among(dump()), t.PerSite))
	if err != nil && t.Code != nil {
		records.distrust(t.Code)
	}
	return err
}

// piles groups goroutines by the go statement that made them, and returns the groups that are not tolerated.
func (b *Bubble) piles(left []goroutine, perSite int) (piles [][]goroutine) {
	sites, parents := map[string][]goroutine{}, map[string]string{}
	for _, g := range left {
		parents[g.id()] = g.parent()
		if !g.has("\ncreated by database/sql.") { // a *sql.DB is meant to last as long as its process
			sites[g.site()] = append(sites[g.site()], g)
		}
	}
	driver := b.driver.Load()
	driven := func(g goroutine) bool {
		id := g.id()
		for id != "" && driver != nil && id != *driver {
			id = parents[id]
		}
		return id != "" && driver != nil
	}
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		if pile := sites[site]; len(pile) > perSite || slices.ContainsFunc(pile, driven) {
			piles = append(piles, pile)
		}
	}
	return piles
}

func leakError(piles [][]goroutine) error {
	if len(piles) == 0 {
		return nil
	}
	var samples []string
	for _, pile := range piles {
		samples = append(samples, string(pile[0]))
	}
	var each []error
	for i, stack := range brief.Stacks(samples) {
		each = append(each, fmt.Errorf("\n%d from %s, such as\n%s", len(piles[i]), piles[i][0].site(), stack))
	}
	return fmt.Errorf("%w; end them when their context ends:\n%w", ErrLeak, errors.Join(each...))
}

// Nothing can end a goroutine that is left, and each dump prints all of them. So
// code that has left only tolerated ones is examined less often as they grow in
// number, which keeps the cost for each bubble level.
const (
	probation         = 25  // bubbles that are all examined
	relapse           = 500 // more of them after a leak, which is then shrunk and replayed
	goroutinesPerLook = 100
)

// A ledger counts the bubbles that each code has left goroutines in.
type ledger struct {
	mu      sync.Mutex
	bubbles map[any]int
}

var records = ledger{bubbles: map[any]int{}}

func (l *ledger) due(code any) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.bubbles[code]++
	n := l.bubbles[code]
	return n <= probation || n%(runtime.NumGoroutine()/goroutinesPerLook+1) == 0
}

func (l *ledger) distrust(code any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.bubbles[code] = -relapse
}
