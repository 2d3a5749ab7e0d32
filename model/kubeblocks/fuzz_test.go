package kubeblocks_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsim/driftsim/model/document"
)

// Whatever is read is valid, and is the same once printed and parsed, as it is in a saved plan.
func FuzzRead(f *testing.F) {
	for _, text := range forms() {
		f.Add(text)
	}
	paths, _ := filepath.Glob("../../examples/manifests/*.yaml")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, _ := read(text) // what came before an error counts too
		for _, cluster := range m.Clusters {
			if err := reparse(t, cluster).Validate(); err != nil {
				t.Fatal(err)
			}
		}
		for _, request := range m.Requests {
			if err := reparse(t, &request.Spec).Validate(); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func reparse[T any](t *testing.T, v *T) *T {
	parsed := new(T)
	printed, err := document.Print(v)
	if err == nil {
		err = document.Each([]byte(printed), func(_ int, object map[string]any) error { return document.Decode(object, parsed) })
	}
	if diff := cmp.Diff(asJSON(t, v), asJSON(t, parsed)); err != nil || diff != "" {
		t.Fatalf("%v\n%s", err, diff)
	}
	return parsed
}
