package starrocksmodel

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

// refuse returns an error with no code of its own, as nearly all are (MysqlErrPacket).
func refuse(format string, args ...any) error {
	return simulate.SQLError(1064, "HY000", format, args...)
}

type answer = func(*frontend, *cluster, []string) (engines.Rows, error)

// localQuery is answered by any frontend from its own metadata.
func localQuery(pattern string, run answer) simulate.Statement[*frontend] {
	return simulate.Query(pattern, func(fe *frontend, args []string) (engines.Rows, error) { return run(fe, fe.meta.cluster, args) })
}

// query needs the leader.
func query(pattern string, run answer) simulate.Statement[*frontend] {
	return simulate.Query(pattern, func(fe *frontend, args []string) (engines.Rows, error) {
		c, err := fe.forward()
		if err != nil {
			return engines.Rows{}, err
		}
		return run(fe, c, args)
	})
}

func command(pattern string, run func(*cluster, []string) error) simulate.Statement[*frontend] {
	return query(pattern, func(_ *frontend, c *cluster, args []string) (engines.Rows, error) {
		return engines.Rows{}, run(c, args)
	})
}

var grammar = simulate.NewGrammar(
	query(`SHOW FRONTENDS`, showFrontends),
	query(`SHOW (?:BACKENDS|(COMPUTE) NODES)`, showBackends),
	localQuery(`SHOW PROC ['"]/frontends['"]`, showOwnFrontends),
	localQuery(`SHOW PROC ['"]/statistic['"]`, showStatistic),
	localQuery(`SHOW DATABASES`, showDatabases),
	localQuery(`SHOW (FULL )?TABLES FROM <name>`, showTables),
	localQuery(`SHOW PARTITIONS FROM <name>\.<name>`, showPartitions),
	localQuery(`ADMIN SHOW REPLICA STATUS FROM <name>\.<name>(?: WHERE STATUS~(!?=)~<string>)?`, showReplicaStatus),
	localQuery(`SELECT COUNT\(\*\) FROM <name>\.<name>`, selectCount),
	localQuery(`SELECT BE_ID~,~TABLET_ID FROM information_schema\.be_tablets`, selectStored),
	localQuery(`SET forward_to_leader~=~\w+`, func(*frontend, *cluster, []string) (engines.Rows, error) { return engines.Rows{}, nil }),

	command(`ALTER SYSTEM (ADD|DROP) (FOLLOWER|OBSERVER) <string>`, alterFrontend),
	command(`(ALTER SYSTEM ADD|ALTER SYSTEM DECOMMISSION|CANCEL DECOMMISSION) BACKEND <strings>()`, alterBackends),
	command(`(ALTER SYSTEM DROP) BACKEND <strings>( FORCE)?`, alterBackends),
	command(`ALTER SYSTEM (ADD|DROP) COMPUTE NODE <strings>`, alterComputeNodes),
	command(`SET PASSWORD~=~PASSWORD~\(~<string>~\)`, setPassword),
	command(`CREATE DATABASE (IF NOT EXISTS )?<name>`, createDatabase),
	command(`CREATE TABLE (IF NOT EXISTS )?<name>\.<name>~\(.*?(?: BUCKETS (\d+))?(?: PROPERTIES~\(~["']replication_num["']~=~<string>~\))?`, createTable),
	command(`ALTER TABLE <name>\.<name> SET~\(~["']replication_num["']~=~<string>~\)`, setCopies),
	command(`INSERT INTO <name>\.<name> VALUES~(\(\d+\)(?:~,~\(\d+\))*)`, insert),
)

func (fe *frontend) Connect(port int, user, password string) (engines.Session, error) {
	if port != queryPort {
		return nil, fmt.Errorf("port %d of a StarRocks frontend does not speak the MySQL protocol", port)
	}
	return fe.execute, fe.authenticate(user, password)
}

func (fe *frontend) execute(text string) (engines.Rows, error) {
	if run, ok := grammar.Parse(text); ok {
		return run(fe)
	}
	return engines.Rows{}, refuse("Getting syntax error: the StarRocks model does not know the statement %q", text)
}

var quoted = regexp.MustCompile(`"[^"]*"|'[^']*'`)

func parseEndpoint(literal string) (endpoint, error) {
	host, portText, _ := strings.Cut(simulate.Unquote(literal), ":")
	port, err := strconv.ParseUint(portText, 10, 16)
	if host == "" || err != nil {
		return endpoint{}, refuse("Invalid host port: %s", simulate.Unquote(literal))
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

func parseEndpoints(list string) (endpoints []endpoint, err error) {
	for _, literal := range quoted.FindAllString(list, -1) {
		at, err := parseEndpoint(literal)
		if err != nil {
			return nil, err
		}
		endpoints = append(endpoints, at)
	}
	return endpoints, nil
}

func alterComputeNodes(c *cluster, args []string) error {
	switch endpoints, err := parseEndpoints(args[1]); {
	case err != nil:
		return err
	case strings.EqualFold(args[0], "ADD"):
		return c.addBackends(endpoints, true)
	default:
		return c.dropComputeNodes(endpoints)
	}
}

func alterBackends(c *cluster, args []string) error {
	endpoints, err := parseEndpoints(args[1])
	switch verb := strings.ToUpper(args[0]); {
	case err != nil:
		return err
	case strings.HasPrefix(verb, "CANCEL"):
		return c.cancelDecommission(endpoints)
	case strings.HasSuffix(verb, "ADD"):
		return c.addBackends(endpoints, false)
	case strings.HasSuffix(verb, "DROP"):
		return c.dropBackends(endpoints, args[2] != "")
	}
	return c.decommission(endpoints)
}

func setPassword(c *cluster, args []string) error {
	c.setPassword(simulate.Unquote(args[0]))
	return nil
}

func createDatabase(c *cluster, args []string) error {
	switch name := simulate.Unquote(args[1]); {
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
	database, name := simulate.Unquote(args[0]), simulate.Unquote(args[1])
	if t := c.table(database, name); t != nil {
		return t, nil
	}
	if err := c.checkDatabase(database); err != nil {
		return nil, err
	}
	return nil, refuse("Unknown table '%s.%s'", database, name)
}

func createTable(c *cluster, args []string) error {
	database, name := simulate.Unquote(args[1]), simulate.Unquote(args[2])
	buckets, bucketsErr := strconv.Atoi(cmp.Or(args[3], strconv.Itoa(2*max(1, len(c.backends)))))
	copies, copiesErr := strconv.Atoi(cmp.Or(simulate.Unquote(args[4]), "3")) // default_replication_num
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
	copies, _ := strconv.Atoi(simulate.Unquote(args[2])) // zero, and so refused, if it is no number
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
