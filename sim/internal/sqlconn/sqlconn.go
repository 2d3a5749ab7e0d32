// Package sqlconn is a database/sql driver whose servers are engine models. It
// behaves as go-sql-driver/mysql does in its text protocol.
package sqlconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
	"k8s.io/utils/lru"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// The trace's verbs for a statement.
const (
	VerbQuery = "query" // it only reads, or sets something for its session
	VerbSQL   = "sql"   // any other
)

// A Network is a caller's way to the databases.
type Network struct {
	Loop *loop.Loop
	Gaps *gap.Log // nil unless the caller is the operator
	Dial func(namespace, host string, port int) (kubelet.Endpoint, error)
	// Call parks the caller until the loop has run serve and serve has replied.
	Call func(ctx context.Context, key string, write bool, serve func(reply func(error))) error
}

// Connector implements [engines.Connector]. Short names resolve in the default namespace.
func (n Network) Connector(dsn string) (driver.Connector, error) {
	t, err := parse(dsn)
	if err != nil {
		return nil, err
	}
	return &connector{n, t}, nil
}

// A target is a parsed DSN.
type target struct {
	config *mysql.Config
	host   string
	port   int
}

// targets holds recent DSNs, since a poll connects to the same few each time.
var targets = lru.New(256)

func parse(dsn string) (*target, error) {
	if known, ok := targets.Get(dsn); ok {
		return known.(*target), nil
	}
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	host, portText, err := net.SplitHostPort(config.Addr)
	if err != nil {
		return nil, err
	}
	port, err := strconv.Atoi(portText)
	if err != nil {
		return nil, fmt.Errorf("the port in %s: %w", config.Addr, err)
	}
	t := &target{config, host, port}
	targets.Add(dsn, t)
	return t, nil
}

type connector struct {
	network Network
	*target
}

func (c *connector) Driver() driver.Driver { return mysql.MySQLDriver{} }

// call leaves the caller waiting if the server does not answer.
func (c *connector) call(ctx context.Context, key string, write bool, serve func() error) error {
	if limit := c.config.ReadTimeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	return c.network.Call(ctx, key, write, func(reply func(error)) {
		if err := serve(); !errors.Is(err, engines.ErrNoAnswer) {
			reply(err)
		}
	})
}

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	cn := &conn{connector: c}
	err := c.call(ctx, c.config.Addr, false, func() (err error) {
		if cn.endpoint, err = c.network.Dial("default", c.host, c.port); err == nil {
			cn.session, err = cn.endpoint.Process.Connect(cn.endpoint.Port, c.config.User, c.config.Passwd)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return cn, nil
}

type conn struct {
	*connector
	endpoint kubelet.Endpoint
	session  engines.Session
}

func (c *conn) QueryContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Rows, error) {
	if len(args) > 0 {
		return nil, c.network.Gaps.Note(store.Unsupported("placeholders in SQL"))
	}
	result, entry := new(rows), describe(statement)
	err := c.call(ctx, c.config.Addr+" "+entry.Detail, entry.Verb == VerbSQL, func() (err error) {
		if err := c.endpoint.Check(); err != nil {
			return err
		}
		entry.Subject = c.endpoint.Pod
		c.network.Loop.Record(entry)
		result.Rows, err = c.session(statement)
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

var (
	secret  = regexp.MustCompile(`(?is)\b(PASSWORD|SOURCE_PASSWORD|IDENTIFIED)\b.*`)
	lasting = regexp.MustCompile(`(?i)^SET\s+(PASSWORD|GLOBAL|PERSIST|@@GLOBAL)`)
)

// describe keeps passwords out of the trace: they are secret, and random.
func describe(statement string) loop.Entry {
	switch verb, _, _ := strings.Cut(strings.TrimPrefix(statement, "ADMIN "), " "); strings.ToUpper(verb) {
	case "SHOW", "SELECT":
		return loop.Entry{Verb: VerbQuery, Detail: statement}
	case "SET":
		if !lasting.MatchString(statement) {
			return loop.Entry{Verb: VerbQuery, Detail: statement}
		}
	}
	return loop.Entry{Verb: VerbSQL, Detail: secret.ReplaceAllString(statement, "$1 …")}
}

func (c *conn) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	if _, err := c.QueryContext(ctx, statement, args); err != nil {
		return nil, err
	}
	return driver.ResultNoRows, nil
}

func (c *conn) Ping(ctx context.Context) error {
	return c.call(ctx, c.config.Addr, false, c.endpoint.Check)
}

func (c *conn) Prepare(string) (driver.Stmt, error) {
	return nil, c.network.Gaps.Note(store.Unsupported("prepared statements"))
}
func (c *conn) Begin() (driver.Tx, error) {
	return nil, c.network.Gaps.Note(store.Unsupported("transactions"))
}
func (c *conn) Close() error { return nil }

type rows struct {
	engines.Rows
	spare []byte
}

func (r *rows) Columns() []string { return r.Rows.Columns }
func (r *rows) Close() error      { return nil }

func (r *rows) Next(dest []driver.Value) error {
	if len(r.Values) == 0 {
		return io.EOF
	}
	for i, value := range r.Values[0] {
		// As in the real driver, a row may overwrite the one before.
		switch before, ok := dest[i].([]byte); {
		case value == engines.Null:
			dest[i] = nil
		case ok && len(before) == len(value):
			copy(before, value)
		default:
			dest[i] = r.bytes(value)
		}
	}
	r.Values = r.Values[1:]
	return nil
}

// bytes is []byte(value), with one allocation for many values.
func (r *rows) bytes(value string) []byte {
	if len(r.spare) <= len(value) {
		r.spare = make([]byte, len(value)+256)
	}
	n := copy(r.spare, value)
	b := r.spare[:n:n]
	r.spare = r.spare[n:]
	return b
}
