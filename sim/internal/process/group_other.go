//go:build !unix

package process

import (
	"errors"
	"os/exec"
)

func startInGroup(*exec.Cmd, int) error {
	return errors.New("a command needs the process groups of Unix")
}
