package mysqld

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/driftsim/driftsim/examples/internal/controlplane"
)

// scratchVariable names the folder of an isolated test binary, and so tells it that it is one.
const scratchVariable = "DRIFTSIM_SCRATCH"

// The folder is in memory. It, and every process, ends with the test binary.
const prepare = `set -e
ip link set lo up
mount --bind "$DRIFTSIM_SCRATCH/hosts" /etc/hosts
mount -t tmpfs tmpfs "$DRIFTSIM_SCRATCH"
exec "$@"`

var addresses = map[string]string{}

// Address returns the loopback address of a host that was given to [Main].
func Address(host string) string { return addresses[host] }

// Main is a TestMain. If the tests are live, it runs them in Linux namespaces of their
// own, where loopback is the only network and each host has an address in a private hosts file.
func Main(m *testing.M, hosts []string) {
	_ = mysql.SetLogger(&mysql.NopLogger{}) // it would log each connection to a killed server, and fails only for nil
	file := []string{"127.0.0.1 localhost"}
	address := netip.MustParseAddr("127.0.1.0")
	for _, host := range hosts {
		address = address.Next()
		addresses[host], file = address.String(), append(file, address.String()+" "+host)
	}
	if !controlplane.Live() || os.Getenv(scratchVariable) != "" {
		os.Exit(m.Run())
	}
	if err := runIsolated(strings.Join(file, "\n") + "\n"); err != nil {
		fmt.Fprintln(os.Stderr, "the live tests, which need unshare, mount and ip:", err)
		os.Exit(1)
	}
}

func runIsolated(hosts string) (err error) {
	scratch, err := os.MkdirTemp("", "driftsim")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	if err := os.WriteFile(filepath.Join(scratch, "hosts"), []byte(hosts), 0o644); err != nil {
		return err
	}
	options := []string{"--map-root-user", "--mount", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-c", prepare, "sh"}
	cmd := exec.Command("unshare", slices.Concat(options, os.Args)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), scratchVariable+"="+scratch), os.Stdout, os.Stderr
	return cmd.Run()
}
