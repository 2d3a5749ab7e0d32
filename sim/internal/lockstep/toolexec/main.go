// Toolexec stands between the go command and its compiler, and changes the few
// packages that keep a program from running in lockstep. It changes no file of theirs.
//
// It is built by the operator's own toolchain, in a folder that is named by
// the hash of its sources, with the files of guest beside it.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	err := run(filepath.Dir(os.Args[0]), os.Args[1], os.Args[2:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(home, tool string, args []string) (err error) {
	switch {
	case filepath.Base(tool) != "compile":
	case slices.Contains(args, "-V=full"): // the key of the build cache
		version, err := exec.Command(tool, args...).Output()
		fmt.Printf("%s lockstep-%s\n", strings.TrimSpace(string(version)), filepath.Base(home))
		return err
	default:
		if args, err = patched(home, args); err != nil {
			return err
		}
	}
	cmd := exec.Command(tool, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// patched returns the compiler's arguments, with changed copies in place of some files.
func patched(home string, args []string) ([]string, error) {
	value := func(flag string) string { return args[slices.Index(args, flag)+1] }
	name := value("-p")
	p, ok := patches[name]
	if !ok {
		return args, nil
	}
	work, made := filepath.Dir(value("-o")), make([]bool, len(p.edits))
	for i, arg := range args {
		if !strings.HasSuffix(arg, ".go") {
			continue
		}
		text, err := edited(arg, p.edits, made)
		if err != nil {
			return nil, err
		}
		if text != nil {
			args[i] = filepath.Join(work, "lockstep_"+filepath.Base(arg))
			if err := os.WriteFile(args[i], text, 0o600); err != nil {
				return nil, err
			}
		}
	}
	if i := slices.Index(made, false); i >= 0 {
		return nil, fmt.Errorf("this release of %s cannot run in lockstep, since it has no %v", name, p.edits[i])
	}
	for _, file := range p.added {
		args = append(args, filepath.Join(home, "guest", file))
	}
	return args, nil
}
