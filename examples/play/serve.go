package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

func runAndServe(out io.Writer, s props.Scenario, plan props.Plan) (*props.Result, error) {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(interrupted, stop) // a second signal ends the program at once
	return hold(interrupted, out, s, plan)
}

func hold(ctx context.Context, out io.Writer, s props.Scenario, plan props.Plan) (*props.Result, error) {
	ctx.Done() // makes its channel, which must not belong to the world
	printed := false
	result, err := props.Inspect(s, plan, func(w *sim.World, result *props.Result) error {
		cli.Print(out, result)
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
		cli.Print(out, result)
		fmt.Fprintln(out, "\nThe world could not go on, so it is not served.")
	}
	return result, err
}
