package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

func process(t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], args...)
	command.Env = append(os.Environ(), "RUN_AS_HUNT=1", "TMPDIR="+t.TempDir())
	return command
}

func TestMergedShardsEqualOneProcess(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	campaign := []string{"-flaw", "stale-backend", "-runs", "6", "-json"}
	whole, _ := process(t, append(campaign, "-out", dir)...).Output()

	var logs [3][]byte
	for i := range logs {
		pod := process(t, append(campaign, "-shard", "3")...)
		pod.Env = append(pod.Env, jobIndex+"="+strconv.Itoa(i))
		logs[i], _ = pod.CombinedOutput()
	}
	merge := func(logs ...[]byte) (output []byte, code int) {
		command := process(t, "-merge", "-json", "-out", dir, "-")
		command.Stdin = bytes.NewReader(bytes.Join(logs, nil))
		output, _ = command.CombinedOutput()
		return output, command.ProcessState.ExitCode()
	}
	merged, code := merge(logs[2], logs[0], logs[1])
	if diff := cmp.Diff(decode(t, whole), decode(t, merged), cmpopts.IgnoreFields(jsonSummary{}, "WallSeconds")); diff != "" || code != cli.Found {
		t.Errorf("exit code %d\n%s", code, diff)
	}

	for want, logs := range map[string][][]byte{
		"shard 1/3 is missing":   {logs[0], logs[2]},
		"shard 2/3 is repeated":  {logs[0], logs[1], logs[2], logs[2]},
		"had no -shard":          {whole},
		"was the shard killed?":  nil,
		"unexpected end of JSON": {logs[0][:len(logs[0])-20]},
	} {
		if output, code := merge(logs...); code != cli.BadInput || !strings.Contains(string(output), want) {
			t.Errorf("want %q; exit code %d and %s", want, code, output)
		}
	}
}

func TestSignalAfterAFinding(t *testing.T) {
	t.Parallel()
	for signal, want := range map[syscall.Signal]string{syscall.SIGINT: "Interrupted after", syscall.SIGKILL: ""} {
		var out strings.Builder
		dir := t.TempDir()
		command := process(t, "-flaw", "stale-backend", "-steps", "3", "-for", "1h", "-workers", "1", "-out", dir)
		command.Stdout = &out
		stderr, _ := command.StderrPipe()
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if strings.Contains(lines.Text(), "saved as") {
				_ = command.Process.Signal(signal)
				break
			}
		}
		_ = command.Wait()
		paths, _ := filepath.Glob(filepath.Join(dir, "*.plan.yaml"))
		if len(paths) == 0 || !strings.HasPrefix(out.String(), want) || want != "" && !strings.Contains(out.String(), paths[0]) {
			t.Errorf("%v leaves %v and prints %q", signal, paths, &out)
		}
		for _, path := range paths {
			if _, err := cli.Load([]string{path}); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestProgress(t *testing.T) {
	for want, c := range map[string]props.Campaign{
		"100 of 400 runs, 5 a second, 0 findings, 1m0s left": {Runs: 400},
		"100 of 200 runs, 5 a second, 0 findings, 20s left":  {Runs: 401, Shard: 1, Shards: 2},
		"100 runs, 5 a second, 0 findings, 9m40s left":       {For: 10 * time.Minute},
		"100 of 400 runs, 5 a second, 0 findings, 10s left":  {Runs: 400, For: 30 * time.Second},
	} {
		if got := newProgress(nil, c).line(&props.Summary{Runs: 100}, 20*time.Second); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, terminal := range []bool{false, true} {
		var out strings.Builder
		(&progress{out: &out, terminal: terminal, began: time.Now()}).update(&props.Summary{Runs: 1})
		if strings.HasPrefix(out.String(), eraseLine) != terminal || strings.HasSuffix(out.String(), "\n") == terminal {
			t.Errorf("on a terminal: %t: %q", terminal, &out)
		}
	}
}
