package campaign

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
func merge(paths []string, dir string, subject func(flaw string) (Subject, error)) (o outcome, err error) {
	if len(paths) == 0 {
		return o, errors.New("-merge needs the files that the shards wrote, or - for standard input")
	}
	var results []JSON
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
	o.subject.Flaw = results[0].Flaw
	if o.Summary, err = props.Merge(shards...); err != nil || o.Passed() {
		return o, err
	}
	if o.subject, err = subject(o.subject.Flaw); err != nil {
		return outcome{}, err
	}
	for _, f := range slices.Concat(o.Findings, o.Inconclusive) {
		if len(f.Violations) > 0 { // a shard sends no history, and the page needs one
			again, err := props.Run(o.subject.Scenario, f.Plan)
			if err != nil {
				return o, err
			}
			f.Result = again
		}
		if err := f.Save(dir, o.subject.Replay); err != nil {
			return o, err
		}
	}
	return o, nil
}

// readShards passes over the lines of progress, which a pod's log has as well.
func readShards(path string) (results []JSON, err error) {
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
		var r JSON
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		if r.Shard == nil {
			return nil, fmt.Errorf("line %d: this search had no -shard, or ended in an error", i+1)
		}
		results = append(results, r)
	}
	if len(results) == 0 {
		return nil, errors.New("it has no line that -shard with -json printed; was the shard killed?")
	}
	return results, nil
}
