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

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftsim/driftsim/examples/internal/campaign"
	"github.com/driftsim/driftsim/examples/internal/cli"
)

func process(t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], args...)
	command.Env = append(os.Environ(), "RUN_AS_HUNT=1", "TMPDIR="+t.TempDir())
	return command
}

func TestMergedShardsEqualOneProcess(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	search := []string{"-flaw", "stale-backend", "-runs", "6", "-json"}
	whole, _ := process(t, append(search, "-out", dir)...).Output()

	var logs [3][]byte
	for i := range logs {
		pod := process(t, append(search, "-shard", "3")...)
		pod.Env = append(pod.Env, "JOB_COMPLETION_INDEX="+strconv.Itoa(i))
		logs[i], _ = pod.CombinedOutput()
	}
	merge := func(logs ...[]byte) (output []byte, code int) {
		command := process(t, "-merge", "-json", "-out", dir, "-")
		command.Stdin = bytes.NewReader(bytes.Join(logs, nil))
		output, _ = command.CombinedOutput()
		return output, command.ProcessState.ExitCode()
	}
	merged, code := merge(logs[2], logs[0], logs[1])
	if diff := cmp.Diff(decode(t, whole), decode(t, merged), cmpopts.IgnoreFields(campaign.JSON{}, "WallSeconds")); diff != "" || code != cli.Found {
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
