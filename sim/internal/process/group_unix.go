//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// startInGroup starts cmd in a process group, which is a new one if leader is zero.
func startInGroup(cmd *exec.Cmd, leader int) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader}
	return cmd.Start()
}
