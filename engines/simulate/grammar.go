package simulate

import (
	"regexp"
	"strings"
	"sync"

	"github.com/driftsim/driftsim/engines"
)

var pieces = strings.NewReplacer(
	" ", `\s+`, "~", `\s*`,
	"<name>", "(\\w+|`(?:[^`]|``)+`)",
	"<string>", `("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.|'')*')`,
	"<strings>", `((?:"[^"]*"|'[^']*')(?:\s*,\s*(?:"[^"]*"|'[^']*'))*)`,
)

// Pattern compiles a regular expression for SQL. It ignores case, a space is any
// space, and ~ is an optional one. <name>, <string> and <strings>, a list, are
// each a group that keeps its quotes; see [Unquote].
func Pattern(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?is)` + pieces.Replace(pattern))
}

// A Statement is one that a server of type S understands.
type Statement[S any] struct {
	pattern *regexp.Regexp
	run     func(server S, args []string) (engines.Rows, error)
}

// Query returns the statement whose whole text matches a [Pattern]. run gets
// the pattern's groups, and must not change them.
func Query[S any](pattern string, run func(S, []string) (engines.Rows, error)) Statement[S] {
	return Statement[S]{Pattern(`^~(?:` + pattern + `)~;?~$`), run}
}

// Command is Query for a statement with no result.
func Command[S any](pattern string, run func(S, []string) error) Statement[S] {
	return Query(pattern, func(server S, args []string) (engines.Rows, error) { return engines.Rows{}, run(server, args) })
}

// A Grammar is all the SQL of a model. Worlds share it.
type Grammar[S any] struct {
	statements []Statement[S]

	mu sync.Mutex
	// parsed has recent statements: an operator sends the same few at every poll.
	parsed map[string]func(S) (engines.Rows, error)
}

const maxParsed = 1000

// NewGrammar returns a grammar that tries the statements in order.
func NewGrammar[S any](statements ...Statement[S]) *Grammar[S] {
	return &Grammar[S]{statements: statements, parsed: map[string]func(S) (engines.Rows, error){}}
}

// Parse returns what a text does to a server, if it is a statement.
func (g *Grammar[S]) Parse(text string) (run func(S) (engines.Rows, error), ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if run, ok = g.parsed[text]; ok {
		return run, true
	}
	if len(g.parsed) >= maxParsed {
		clear(g.parsed)
	}
	for _, s := range g.statements {
		if match := s.pattern.FindStringSubmatch(text); match != nil {
			g.parsed[text] = func(server S) (engines.Rows, error) { return s.run(server, match[1:]) }
			return g.parsed[text], true
		}
	}
	return nil, false
}

var escaped = regexp.MustCompile(`(?s)\\.|''`)

// Unquote returns the value of a name or a string.
func Unquote(s string) string {
	switch {
	case strings.HasPrefix(s, "`"):
		return strings.ReplaceAll(s[1:len(s)-1], "``", "`")
	case strings.HasPrefix(s, `"`), strings.HasPrefix(s, "'"):
		inner := s[1 : len(s)-1]
		if !strings.ContainsAny(inner, `\'`) { // as in most that are sent at every poll
			return inner
		}
		return escaped.ReplaceAllStringFunc(inner, func(pair string) string {
			if pair == "''" && s[0] == '"' {
				return pair
			}
			return pair[1:]
		})
	}
	return s
}
