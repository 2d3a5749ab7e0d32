//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// StartInGroup starts cmd in a process group, which is a new one if leader is zero.
func StartInGroup(cmd *exec.Cmd, leader int) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader}
	return cmd.Start()
}
