package starrocksmodel

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/simulate"
)

// refuse returns an error with no code of its own, as nearly all are (MysqlErrPacket).
func refuse(format string, args ...any) error {
	return simulate.SQLError(1064, "HY000", format, args...)
}

// A statement is one that the model understands.
type statement struct {
	pattern *regexp.Regexp
	// local ones are answered by any frontend from its own metadata. The rest need the leader.
	local bool
	run   func(fe *frontend, c *cluster, args []string) (engines.Rows, error)
}

// Pieces of the grammar. Each name is a group of its own.
var grammar = strings.NewReplacer(
	" ", `\s+`, "~", `\s*`,
	"<name>", "(\\w+|`(?:[^`]|``)+`)",
	"<string>", `("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`,
	"<strings>", `((?:"[^"]*"|'[^']*')(?:\s*,\s*(?:"[^"]*"|'[^']*'))*)`,
)

func parse(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?is)^` + grammar.Replace(pattern) + `$`)
}

func query(pattern string, run func(*frontend, *cluster, []string) (engines.Rows, error)) statement {
	return statement{pattern: parse(pattern), run: run}
}

func localQuery(pattern string, run func(*frontend, *cluster, []string) (engines.Rows, error)) statement {
	return statement{pattern: parse(pattern), local: true, run: run}
}

func command(pattern string, run func(*cluster, []string) error) statement {
	return query(pattern, func(_ *frontend, c *cluster, args []string) (engines.Rows, error) {
		return engines.Rows{}, run(c, args)
	})
}

var statements = []statement{
	query(`SHOW FRONTENDS`, showFrontends),
	query(`SHOW BACKENDS`, showBackends),
	localQuery(`SHOW PROC ['"]/frontends['"]`, showOwnFrontends),
	localQuery(`SHOW PROC ['"]/statistic['"]`, showStatistic),
	localQuery(`SHOW DATABASES`, showDatabases),
	localQuery(`SHOW (FULL )?TABLES FROM <name>`, showTables),
	localQuery(`SHOW PARTITIONS FROM <name>\.<name>`, showPartitions),
	localQuery(`ADMIN SHOW REPLICA STATUS FROM <name>\.<name>(?: WHERE STATUS~(!?=)~<string>)?`, showReplicaStatus),
	localQuery(`SELECT COUNT\(\*\) FROM <name>\.<name>`, selectCount),
	localQuery(`SET forward_to_leader~=~\w+`, func(*frontend, *cluster, []string) (engines.Rows, error) { return engines.Rows{}, nil }),

	command(`ALTER SYSTEM (ADD|DROP) (FOLLOWER|OBSERVER) <string>`, alterFrontend),
	command(`(ALTER SYSTEM ADD|ALTER SYSTEM DECOMMISSION|CANCEL DECOMMISSION) BACKEND <strings>()`, alterBackends),
	command(`(ALTER SYSTEM DROP) BACKEND <strings>( FORCE)?`, alterBackends),
	command(`SET PASSWORD~=~PASSWORD~\(~<string>~\)`, setPassword),
	command(`CREATE DATABASE (IF NOT EXISTS )?<name>`, createDatabase),
	command(`CREATE TABLE (IF NOT EXISTS )?<name>\.<name>~\(.*?(?: BUCKETS (\d+))?(?: PROPERTIES~\(~["']replication_num["']~=~<string>~\))?`, createTable),
	command(`ALTER TABLE <name>\.<name> SET~\(~["']replication_num["']~=~<string>~\)`, setCopies),
	command(`INSERT INTO <name>\.<name> VALUES~(\(\d+\)(?:~,~\(\d+\))*)`, insert),
}

func (fe *frontend) Connect(port int, user, password string) (engines.Session, error) {
	if port != queryPort {
		return nil, fmt.Errorf("port %d of a StarRocks frontend does not speak the MySQL protocol", port)
	}
	return fe.execute, fe.authenticate(user, password)
}

func (fe *frontend) execute(text string) (engines.Rows, error) {
	text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), ";"))
	for _, s := range statements {
		match := s.pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		if !s.local {
			if _, err := fe.forward(); err != nil {
				return engines.Rows{}, err
			}
		}
		return s.run(fe, fe.meta.cluster, match[1:])
	}
	return engines.Rows{}, refuse("Getting syntax error: the StarRocks model does not know the statement %q", text)
}

var escaped = regexp.MustCompile(`(?s)\\(.)`)

// unquote returns the value of a name or a string.
func unquote(s string) string {
	switch {
	case strings.HasPrefix(s, "`"):
		return strings.ReplaceAll(s[1:len(s)-1], "``", "`")
	case strings.HasPrefix(s, `"`), strings.HasPrefix(s, "'"):
		return escaped.ReplaceAllString(s[1:len(s)-1], "$1")
	}
	return s
}

var quoted = regexp.MustCompile(`"[^"]*"|'[^']*'`)

func parseEndpoint(literal string) (endpoint, error) {
	host, portText, _ := strings.Cut(unquote(literal), ":")
	port, err := strconv.ParseUint(portText, 10, 16)
	if host == "" || err != nil {
		return endpoint{}, refuse("Invalid host port: %s", unquote(literal))
	}
	return endpoint{host, int(port)}, nil
}

func alterFrontend(c *cluster, args []string) error {
	at, err := parseEndpoint(args[2])
	observer := strings.EqualFold(args[1], "OBSERVER")
	switch {
	case err != nil:
		return err
	case strings.EqualFold(args[0], "ADD"):
		return c.addFrontend(at.host, at.port, observer)
	}
	return c.dropFrontend(at.host, at.port, observer)
}

func alterBackends(c *cluster, args []string) error {
	var endpoints []endpoint
	for _, literal := range quoted.FindAllString(args[1], -1) {
		at, err := parseEndpoint(literal)
		if err != nil {
			return err
		}
		endpoints = append(endpoints, at)
	}
	switch verb := strings.ToUpper(args[0]); {
	case strings.HasPrefix(verb, "CANCEL"):
		return c.cancelDecommission(endpoints)
	case strings.HasSuffix(verb, "ADD"):
		return c.addBackends(endpoints)
	case strings.HasSuffix(verb, "DROP"):
		return c.dropBackends(endpoints, args[2] != "")
	}
	return c.decommission(endpoints)
}

func setPassword(c *cluster, args []string) error {
	c.password = unquote(args[0])
	c.commit("root", "has a new password")
	return nil
}

func createDatabase(c *cluster, args []string) error {
	switch name := unquote(args[1]); {
	case !slices.Contains(c.databases, name):
		c.databases = append(c.databases, name)
		c.commit(name, "created")
	case args[0] == "":
		return simulate.SQLError(1007, "HY000", "Can't create database '%s'; database exists", name)
	}
	return nil
}

func (c *cluster) checkDatabase(name string) error {
	if !slices.Contains(c.databases, name) {
		return simulate.SQLError(1049, "42000", "Unknown database '%s'", name)
	}
	return nil
}

// named returns the table that the first two arguments name.
func (c *cluster) named(args []string) (*table, error) {
	database, name := unquote(args[0]), unquote(args[1])
	if t := c.table(database, name); t != nil {
		return t, nil
	}
	if err := c.checkDatabase(database); err != nil {
		return nil, err
	}
	return nil, refuse("Unknown table '%s.%s'", database, name)
}

func createTable(c *cluster, args []string) error {
	database, name := unquote(args[1]), unquote(args[2])
	buckets, bucketsErr := strconv.Atoi(cmp.Or(args[3], strconv.Itoa(2*max(1, len(c.backends)))))
	copies, copiesErr := strconv.Atoi(cmp.Or(unquote(args[4]), "3")) // default_replication_num
	switch err := c.checkDatabase(database); {
	case err != nil:
		return err
	case c.table(database, name) != nil && args[0] != "":
		return nil
	case c.table(database, name) != nil:
		return simulate.SQLError(1050, "42S01", "Table '%s' already exists", name)
	case bucketsErr != nil || copiesErr != nil || buckets < 1 || buckets > maxBuckets:
		return refuse("BUCKETS must be between 1 and %d, and replication_num a number", maxBuckets)
	}
	return c.createTable(database, name, buckets, copies)
}

func setCopies(c *cluster, args []string) error {
	t, err := c.named(args)
	if err != nil {
		return err
	}
	copies, _ := strconv.Atoi(unquote(args[2])) // zero, and so refused, if it is no number
	if err := c.checkCopies(t.name, copies); err != nil {
		return err
	}
	t.copies = copies
	c.commit(t.String(), "keeps "+strconv.Itoa(copies)+" copies")
	return nil
}

func insert(c *cluster, args []string) error {
	t, err := c.named(args)
	if err != nil {
		return err
	}
	var keys []int
	for digits := range strings.FieldsFuncSeq(args[2], func(r rune) bool { return r < '0' || r > '9' }) {
		key, err := strconv.Atoi(digits)
		if err != nil {
			return refuse("Number out of range: %s", digits)
		}
		keys = append(keys, key)
	}
	return c.insert(t, keys)
}
