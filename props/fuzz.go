package props

import (
	"context"
	"encoding/binary"
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/search"
)

// Fuzz is [Check] as a target for go test -fuzz, which steers the plans towards code that
// they have yet to reach. Without -fuzz it runs a few plans, and the inputs that Go has saved.
//
// A later release may make other plans of those inputs, so keep the plan that a failure prints.
func Fuzz(f *testing.F, s Scenario) {
	f.Helper()
	tester, err := s.searcher()
	if err != nil {
		f.Fatal(err)
	}
	defer search.CollectRarely()()
	generator := tester.generator(f.Context())
	tester.demandEvidence(f, generator)
	for seed := range byte(4) {
		f.Add(fuzzInput(seed))
	}
	// Go would spend a minute on minimising the bytes of each input that finds new code. Plans have their own shrinker.
	if minimise := flag.Lookup("test.fuzzminimizetime"); minimise.Value.String() == minimise.DefValue {
		_ = minimise.Value.Set("0s") // which parses
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		result := tester.mustRun(t, generator.Draw(choices(input)))
		if !result.failsASearch() {
			return
		}
		// Go takes an input that lasts ten seconds for a deadlock.
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		shrunk, err := tester.shrink(ctx, result, 1)
		if err != nil {
			t.Fatal(err)
		}
		t.Fatalf("\n%v\nFor Check to replay it, put this in %s:\n\n%v", shrunk, plan.PathIn("testdata", shrunk.Plan), shrunk.Plan)
	})
}

func fuzzInput(seed byte) []byte {
	input := make([]byte, 512) // about what a plan uses
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(input)
	return input
}

// demandEvidence fails if the first plans all prove nothing. The fuzzer judges each input alone, and could not tell.
func (t *tester) demandEvidence(test testing.TB, generator *search.Generator) {
	test.Helper()
	const least, most = 4, 50
	summary := newSummary()
	for seed := byte(0); seed < least || seed < most && len(summary.Inconclusive) > 0; seed++ {
		result := t.mustRun(test, generator.Draw(choices(fuzzInput(seed))))
		if result.failsASearch() {
			return
		}
		summary.add(summary.Runs+1, result)
		summary.sight(result, &Finding{Result: result})
	}
	t.failIfEmpty(test, summary)
}

// choices reads two bytes for each, so that a small mutation changes one. Past the input they are arbitrary but fixed.
func choices(input []byte) plan.Dice {
	rest := rand.New(rand.NewPCG(0, 0))
	return func(n int) int {
		if len(input) < 2 {
			return rest.IntN(n)
		}
		choice := int(binary.BigEndian.Uint16(input))
		input = input[2:]
		return choice % n
	}
}
