//go:build !unix

package process

import (
	"errors"
	"os/exec"
)

// StartInGroup fails.
func StartInGroup(*exec.Cmd, int) error {
	return errors.New("a command needs the process groups of Unix")
}
