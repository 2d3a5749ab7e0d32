package bubble

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestEndlessComputationIsNamed(t *testing.T) {
	var over atomic.Bool
	defer over.Store(true)
	err := run(t.Context(), func(*Bubble) {
		for turns := 0; !over.Load(); {
			turns++
		}
	}, 5*time.Millisecond)
	if !errors.Is(err, ErrStuck) || !strings.Contains(err.Error(), "TestEndlessComputationIsNamed") {
		t.Fatalf("got %v", err)
	}
}
