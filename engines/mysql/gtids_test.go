package mysql

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGTIDSetsAsTheServerPrintsThem(t *testing.T) {
	got := gtids{}.add("a:1-5:7,\nb:3:backup:1-2").add("").add("a:6")
	if diff := cmp.Diff(gtids{"a": 7, "b": 3, "b:backup": 2}, got); diff != "" {
		t.Fatal(diff)
	}
	other := gtids{"a": 9}
	if got.covers(other) || other.covers(got) || !other.covers(got.common(other)) || got.common(other).size() != 7 {
		t.Fatalf("%v and %v have %v in common", got, other, got.common(other))
	}
}
