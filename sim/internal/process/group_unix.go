//go:build unix

package process

import (
	"cmp"
	"os/exec"
	"syscall"
)

// StartInGroup starts cmd in a process group, which is a new one if leader is zero.
func StartInGroup(cmd *exec.Cmd, leader int) error {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, leader
	return cmd.Start()
}
