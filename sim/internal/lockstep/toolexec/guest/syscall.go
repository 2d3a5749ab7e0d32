//go:build ignore

package syscall

// LockstepGap tells the world of something that the program was refused. Package net sets it.
var LockstepGap = func(what string) {}

// LockstepRun refuses to run another program, which nothing would seal.
func LockstepRun(path string) error {
	LockstepGap("running the program " + path)
	return EPERM
}

// LockstepPath puts an absolute path under the working directory, which is the container's root.
func LockstepPath(path string) string {
	for _, shared := range [...]string{"/dev/", "/usr/share/zoneinfo/"} {
		if len(path) >= len(shared) && path[:len(shared)] == shared {
			return path
		}
	}
	if path != "" && path[0] == '/' {
		return "." + path
	}
	return path
}
