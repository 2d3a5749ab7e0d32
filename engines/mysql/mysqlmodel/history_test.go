package mysqlmodel

import "testing"

func TestGTIDSets(t *testing.T) {
	for _, c := range []struct{ set, minus, want string }{
		{"b:4-5:1-3,a:7", "", "a:7,\nb:1-5"},
		{"a:1-9", "a:5-6:2,b:1-9", "a:1:3-4:7-9"},
		{"a:3-5", "a:1-3:5-8", "a:4"},
		{"a:3-5", "a:1-9", ""},
	} {
		set, _ := parseGTIDs(c.set)
		minus, _ := parseGTIDs(c.minus)
		if got := set.minusGTIDs(minus).String(); got != c.want {
			t.Errorf("%s minus %s is %q, want %q", c.set, c.minus, got, c.want)
		}
	}
}
