package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/props"
)

// jobIndex is what Kubernetes sets in each pod of an Indexed Job.
const jobIndex = "JOB_COMPLETION_INDEX"

func parseShard(arg string) (shard, shards int, err error) {
	index, count, whole := strings.Cut(arg, "/")
	if !whole {
		if index, count = os.Getenv(jobIndex), arg; index == "" {
			return 0, 0, errors.New(jobIndex + " is not set, so give I/N")
		}
	}
	shard, err = strconv.Atoi(index)
	if shards, _ = strconv.Atoi(count); err != nil || shard < 0 || shard >= shards {
		return 0, 0, fmt.Errorf("there is no shard %s of %s; they count from 0", index, count)
	}
	return shard, shards, nil
}

// merge adds up the shards in the files, and saves their plans and pages in dir.
func merge(paths []string, dir string) (o outcome, err error) {
	if len(paths) == 0 {
		return o, errors.New("-merge needs the files that the shards wrote, or - for standard input")
	}
	var results []jsonSummary
	for _, path := range paths {
		more, err := readShards(path)
		if err != nil {
			return o, fmt.Errorf("%s: %w", path, err)
		}
		results = append(results, more...)
	}
	var shards []*props.Summary
	for _, r := range results {
		if r.Flaw != results[0].Flaw {
			return o, fmt.Errorf("some shards ran with -flaw %q, and some with %q", results[0].Flaw, r.Flaw)
		}
		shards, o.wall = append(shards, r.Shard), max(o.wall, time.Duration(r.WallSeconds*float64(time.Second)))
	}
	if o.flaw, err = flaws.Named(results[0].Flaw); err != nil {
		return o, err
	}
	if o.Summary, err = props.Merge(shards...); err != nil {
		return o, err
	}
	for _, f := range slices.Concat(o.Findings, o.Inconclusive) {
		if len(f.Violations) > 0 { // a shard sends no history, and the page needs one
			again, err := props.Run(o.flaw.Scenario(f.Plan.Cluster), f.Plan)
			if err != nil {
				return o, err
			}
			f.Result = again
		}
		if err := f.Save(dir, cli.Replay(o.flaw)); err != nil {
			return o, err
		}
	}
	return o, nil
}

// readShards passes over the lines of progress, which a pod's log has as well.
func readShards(path string) (results []jsonSummary, err error) {
	var data []byte
	if path == "-" {
		data, err = io.ReadAll(os.Stdin)
	} else {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, err
	}
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		var r jsonSummary
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		if r.Shard == nil {
			return nil, fmt.Errorf("line %d: this hunt had no -shard, or ended in an error", i+1)
		}
		results = append(results, r)
	}
	if len(results) == 0 {
		return nil, errors.New("it has no line that hunt -shard -json printed; was the shard killed?")
	}
	return results, nil
}
