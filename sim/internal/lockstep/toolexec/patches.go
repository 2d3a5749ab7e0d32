package main

// A patch is what changes in one package. Its added files may import only what the package does.
type patch struct {
	edits []edit
	added []string
}

var patches = map[string]patch{
	// The faketime tag has stopped the clock. One thread runs everything, in an order that only the seed decides.
	"runtime": {added: []string{"runtime.go"}, edits: []edit{
		{function: "randinit", code: "lockstepGreet()"},
		{call: "beforeIdle", code: "lockstepIdle($1)"},
		{constant: "haveSysmon", code: "false"},
		{function: "lockOSThread", code: "return"},
		{function: "unlockOSThread", code: "return"},
		{function: "LockOSThread", code: "return"},
		{function: "UnlockOSThread", code: "return"},
		{function: "GOMAXPROCS", code: "return 1"},
		{function: "NumCPU", code: "return 2"},
		{call: "sysMapOS", code: "$0; sysHugePageOS(v, n)"},    // a short life is much page faults
		{function: "write", code: "return write1($1, $2, $3)"}, // with none of the playground's headers
	}},
	"crypto/internal/sysrand":     {added: []string{"sysrand.go"}, edits: []edit{{function: "Read", code: "lockstepRead($1); return"}}},
	"crypto/internal/fips140/rsa": {added: []string{"rsa.go"}, edits: []edit{{function: "randomPrime", code: "if p := lockstepPrime($2); p != nil { return p, nil }"}}},

	// Nothing of the machine's is in reach.
	"syscall": {added: []string{"syscall.go"}, edits: []edit{
		{function: "BytePtrFromString", code: "$1 = LockstepPath($1)"},
		{function: "Socket", code: "return -1, EACCES"},
		{function: "forkExec", code: "return 0, LockstepRun($1)"},
		{function: "Exec", code: "return LockstepRun($1)"},
	}},
	"golang.org/x/sys/unix": {added: []string{"unix.go"}, edits: []edit{
		{function: "BytePtrFromString", code: "$1 = lockstepPath($1)"},
		{function: "Socket", code: "return -1, EACCES"},
	}},
	"os":      {edits: []edit{{function: "Hostname", code: `return Getenv("HOSTNAME"), nil`}}},
	"os/exec": {edits: []edit{{function: "Cmd.Start", code: "return syscall.LockstepRun($0.Path)"}}},
	"net": {added: []string{"wire.go", "driver.go", "net.go", "conn.go", "reconcile.go"}, edits: []edit{
		{function: "Dialer.DialContext", code: "return lockstepDial($1, $2, $3)"},
		{function: "ListenConfig.Listen", code: "return lockstepListen($2, $3)"},
		{function: "Resolver.lookupHost", code: "return lockstepLookup($1, $2)"},
		{function: "Resolver.lookupIP", code: "return lockstepLookupIP($1, $3)"},
	}},
	"net/http": {added: []string{"http.go"}, edits: []edit{{function: "Transport.RoundTrip", code: "if !lockstepToItself($1) { return lockstepRoundTrip($1) }"}}},

	// These would wait in a system call, and so stop the only thread.
	"os/signal":                    {edits: []edit{{function: "Notify", code: "return"}}},
	"github.com/fsnotify/fsnotify": {edits: []edit{{function: ".readEvents", code: "select {}"}}},
	"gopkg.in/fsnotify.v1":         {edits: []edit{{function: ".readEvents", code: "select {}"}}},

	// No rival can take the lease, and a successor counts from when it first sees it. So renewals would only cost time.
	"k8s.io/client-go/tools/leaderelection": {edits: []edit{{function: "LeaderElector.renew", code: "<-$1.Done(); return"}}},

	// The world hears of each reconcile, as it does from a linked operator.
	"sigs.k8s.io/controller-runtime/pkg/internal/controller": {added: []string{"controller.go"}, edits: []edit{
		{call: "c.Do.Reconcile", code: "lockstepReconcile(c.Name, $1, func() (reconcile.Result, error) { return $0 })"},
	}},
}
