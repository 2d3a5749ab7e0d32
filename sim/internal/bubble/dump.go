package bubble

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// A goroutine is one stack of a dump.
type goroutine string

var (
	headerPattern  = regexp.MustCompile(`^goroutine (\d+) .*?\[([^,\]]*)`)
	bubblePattern  = regexp.MustCompile(`synctest bubble \d+\b`)
	creatorPattern = regexp.MustCompile(`\ncreated by (\S+)(?: in goroutine (\d+))?\n\t(.*:\d+)`)
	// lockerPattern matches the function that asked for a lock: the first that is not package sync's.
	lockerPattern = regexp.MustCompile(`\A.*\[sync\..*\n(?:(?:internal/)?sync\..*\n\t.*\n)*(.+)\(`)
)

func group(pattern *regexp.Regexp, text string, i int) string {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return match[i]
}

func (g goroutine) header() string {
	line, _, _ := strings.Cut(string(g), "\n")
	return line
}

func (g goroutine) id() string     { return group(headerPattern, g.header(), 1) }
func (g goroutine) state() string  { return group(headerPattern, g.header(), 2) }
func (g goroutine) bubble() string { return bubblePattern.FindString(g.header()) }
func (g goroutine) parent() string { return group(creatorPattern, string(g), 2) }
func (g goroutine) site() string   { return group(creatorPattern, string(g), 3) }
func (g goroutine) locker() string { return group(lockerPattern, string(g), 1) }

func (g goroutine) has(text string) bool { return strings.Contains(string(g), text) }
func (g goroutine) parked() bool         { return strings.Contains(g.header(), "(durable)") }

func (g goroutine) computes() bool {
	state := g.state()
	return state == "running" || state == "runnable"
}

func (g goroutine) locks() bool {
	state := g.state()
	return strings.HasPrefix(state, "sync.Mutex.") || strings.HasPrefix(state, "sync.RWMutex.")
}

// dump stops the whole process for as long as it takes to print every stack.
func dump() (all []goroutine) {
	for size := 64<<10 + runtime.NumGoroutine()<<11; ; size *= 4 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, true); n < size {
			for stack := range strings.SplitSeq(strings.TrimSpace(string(buffer[:n])), "\n\n") {
				all = append(all, goroutine(stack))
			}
			return all
		}
	}
}

// current returns the calling goroutine, with only its header.
func current() goroutine {
	header := make([]byte, 128)
	return goroutine(header[:runtime.Stack(header, false)])
}

// among returns the goroutines that are in the bubble.
func (b *Bubble) among(all []goroutine) []goroutine {
	id := b.id.Load()
	return slices.DeleteFunc(slices.Clone(all), func(g goroutine) bool { return id == nil || g.bubble() != *id })
}

func texts(goroutines []goroutine) (stacks []string) {
	for _, g := range goroutines {
		stacks = append(stacks, string(g))
	}
	return stacks
}
