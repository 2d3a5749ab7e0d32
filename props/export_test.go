package props

import "context"

// DigestOfASearch returns that of a run which keeps nothing to explain it with.
func DigestOfASearch(s Scenario, p Plan) uint64 {
	t, _ := s.tester(p)
	result, _ := t.run(context.Background(), p, t.options(false))
	return result.Digest
}
