package props

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/driftsim/driftsim/props/internal/plan"
)

// guard keeps each plan in a file while it runs, until stop is called. Nothing can recover from a panic on a goroutine that the
// operator has started, so that is how its plan outlives the process. With no dir, or one that cannot be written, it uses the system's.
func (t *tester) guard(dir string) (stop func()) {
	var made []string
	for d := dir; d != "" && d != filepath.Dir(d); d = filepath.Dir(d) {
		if _, err := os.Stat(d); os.IsNotExist(err) {
			made = append(made, d)
		}
	}
	places := slices.DeleteFunc([]string{dir, os.TempDir()}, func(d string) bool { return d == "" })
	t.judge.Guard = func(p Plan) (done func()) {
		text := p.String()
		for _, place := range places {
			_ = os.MkdirAll(place, 0o755) // or else the next call fails too
			if file, err := os.CreateTemp(place, "driftsim-unfinished-*"+plan.Suffix); err == nil {
				_, _ = file.WriteString(text) // a search is not worth ending over this
				_ = file.Close()
				return func() { _ = os.Remove(file.Name()) }
			}
		}
		return func() {}
	}
	return func() {
		for _, d := range made {
			_ = os.Remove(d) // if it is still empty
		}
	}
}
