package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

// RunAndServe runs a plan to its first finding or its end, and then serves the world to kubectl until a signal comes.
func RunAndServe(out io.Writer, s props.Scenario, plan props.Plan) (*props.Result, error) {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(interrupted, stop) // a second signal ends the program at once
	return Hold(interrupted, out, s, plan)
}

// Hold is RunAndServe until ctx ends.
func Hold(ctx context.Context, out io.Writer, s props.Scenario, plan props.Plan) (*props.Result, error) {
	ctx.Done() // makes its channel, which must not belong to the world
	printed := false
	result, err := props.Inspect(s, plan, func(w *sim.World, result *props.Result) error {
		Print(out, result)
		printed = true
		server, err := w.Serve(sim.ServeOptions{})
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "\nThe cluster is held. After each change it runs until it is at rest. Ctrl-C ends it. Try:\n  %s\n",
			shellescape.QuoteCommand([]string{"kubectl", "--kubeconfig", server.Kubeconfig(), "get", "pods", "--all-namespaces"}))
		server.Hold(ctx)
		return server.Close()
	})
	if err == nil && !printed {
		Print(out, result)
		fmt.Fprintln(out, "\nThe world could not go on, so it is not served.")
	}
	return result, err
}
