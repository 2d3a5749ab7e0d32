package lockstep

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed wire.go toolexec/main.go toolexec/edit.go toolexec/patches.go toolexec/guest
var sources embed.FS

// tested are the releases of Go whose runtime the patches have been tried on.
var tested = []string{"go1.26", "go1.27"}

// A builder runs the go command in an operator's folder.
type builder struct {
	ctx context.Context
	dir string
	env []string
}

// Build compiles the main package in dir to run in lockstep, and returns the
// path of the program. It tells progress of each package that it compiles.
func Build(ctx context.Context, dir string, progress func(done, total int)) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	b := builder{ctx, dir, append(os.Environ(), "CGO_ENABLED=0", "GOOS=", "GOARCH=")}
	goroot, release, err := b.toolchain()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "driftsim", "lockstep")
	toolexec, err := b.toolexec(cache, goroot, release)
	if err != nil {
		return "", fmt.Errorf("prepare the compiler: %w", err)
	}
	flags := []string{"-tags=" + strings.Join(append(userTags(), "faketime"), ","), "-buildvcs=false"}
	total, err := b.check(flags)
	if err != nil {
		return "", err
	}
	// One path for each folder, so that the go command need not link again and old builds do not pile up.
	program := filepath.Join(cache, fmt.Sprintf("%.8x", sha256.Sum256([]byte(dir))), "manager")
	cmd := b.command(slices.Concat([]string{"build", "-v", "-ldflags=-s -w", `-toolexec="` + toolexec + `"`, "-o", program}, flags)...)
	output := &buildOutput{progress: progress, total: total}
	if cmd.Stderr = output; cmd.Run() != nil {
		return "", errors.Join(context.Cause(ctx), fmt.Errorf("build %s:\n%s", dir, output.complaints()))
	}
	return program, nil
}

// userTags are those in GOFLAGS, which a -tags of ours would displace.
func userTags() (tags []string) {
	for flag := range strings.FieldsSeq(os.Getenv("GOFLAGS")) {
		if list, ok := strings.CutPrefix(flag, "-tags="); ok {
			tags = strings.Split(list, ",")
		}
	}
	return tags
}

func (b builder) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, "go", args...)
	cmd.Dir, cmd.Env = b.dir, b.env
	return cmd
}

func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s in %s: %s", cmd.Args[1], cmd.Dir, bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

// toolchain returns the one that the go command picks for the folder, which may be one that it downloads.
func (b builder) toolchain() (goroot, release string, err error) {
	out, err := output(b.command("env", "GOROOT", "GOVERSION", "GOOS"))
	if err != nil {
		return "", "", err
	}
	values := strings.Split(string(out), "\n")
	goroot, release = values[0], values[1]
	switch {
	case values[2] == "windows":
		return "", "", errors.New("lockstep needs Go's virtual clock, which Windows lacks; use WSL")
	case !slices.Contains(tested, version.Lang(release)):
		return "", "", fmt.Errorf("%s builds with %s, and lockstep has been tested only on %s; choose one of those with GOTOOLCHAIN", b.dir, release, strings.Join(tested, " and "))
	}
	return goroot, release, nil
}

// toolexec returns the path of that program, which it builds if the cache lacks it.
func (b builder) toolexec(cache, goroot, release string) (string, error) {
	files, hash := map[string][]byte{"go.mod": []byte("module toolexec\ngo 1.26\n")}, sha256.New()
	_ = fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		if text, err := sources.ReadFile(path); err == nil {
			if path == "wire.go" {
				path, text = "guest/wire.go", bytes.Replace(text, []byte("package lockstep"), []byte("package net"), 1)
			}
			files[strings.TrimPrefix(path, "toolexec/")] = text
			hash.Write(text)
		}
		return nil
	})
	home := filepath.Join(cache, fmt.Sprintf("%s-%.8x", release, hash.Sum(nil)))
	program := filepath.Join(home, "toolexec")
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	// Another process may be doing the same, so the folder appears whole.
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(cache, "draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft) //nolint:errcheck // It is gone if all went well.
	err = os.Mkdir(filepath.Join(draft, "guest"), 0o700)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(draft, name), text, 0o600))
	}
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(b.ctx, filepath.Join(goroot, "bin", "go"), "build", "-buildvcs=false", "-o", "toolexec")
	cmd.Dir, cmd.Env = draft, slices.Concat(b.env, []string{"GOROOT=" + goroot, "GOTOOLCHAIN=local", "GOWORK=off", "GOFLAGS=-mod=mod"})
	if _, err := output(cmd); err != nil {
		return "", err
	}
	if err := os.Rename(draft, home); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return program, nil
}

// check says why the folder cannot be built, if that shows without compiling. It returns the number of packages.
func (b builder) check(flags []string) (packages int, err error) {
	out, err := output(b.command(slices.Concat([]string{"list", "-e", "-deps", "-json=Name,ImportPath,Dir,IgnoredGoFiles,Error"}, flags)...))
	if err != nil {
		return 0, err
	}
	var last listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); packages++ {
		last = listed{}
		if err := decoder.Decode(&last); err != nil {
			return 0, err
		}
		switch {
		case last.Error != nil && last.importsC():
			return 0, fmt.Errorf("package %s needs cgo, which cannot run in lockstep; build the operator as usual, and run it as a sim.Command", last.ImportPath)
		case last.Error != nil:
			return 0, errors.New(last.Error.Err)
		}
	}
	switch {
	case last.Name != "main":
		return 0, fmt.Errorf("%s holds package %s; name the folder of the operator's main package", b.dir, last.Name)
	case !bytes.Contains(out, []byte(`"ImportPath": "net/http"`)):
		return 0, fmt.Errorf("%s does not use net/http, so it cannot be an operator", b.dir)
	}
	return packages, nil
}

// listed is a package as go list has it.
type listed struct {
	Name, ImportPath, Dir string
	IgnoredGoFiles        []string
	Error                 *struct{ Err string }
}

func (p listed) importsC() bool {
	return slices.ContainsFunc(p.IgnoredGoFiles, func(name string) bool {
		text, _ := os.ReadFile(filepath.Join(p.Dir, name)) // go list has just read it
		return bytes.Contains(text, []byte(`import "C"`))
	})
}

// A buildOutput takes what go build -v prints: the name of each package on a line, and any errors.
type buildOutput struct {
	progress    func(done, total int)
	done, total int
	partial     string
	others      []string
}

func (o *buildOutput) Write(p []byte) (int, error) {
	lines := strings.Split(o.partial+string(p), "\n")
	for _, line := range lines[:len(lines)-1] {
		if strings.ContainsAny(line, " \t") {
			o.others = append(o.others, line)
		} else if o.done++; o.progress != nil {
			o.progress(o.done, o.total)
		}
	}
	o.partial = lines[len(lines)-1]
	return len(p), nil
}

func (o *buildOutput) complaints() string { return strings.Join(append(o.others, o.partial), "\n") }
