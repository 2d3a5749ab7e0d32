// Package sqlclient is what the admin drivers share: bounded statements over the
// MySQL protocol, with results read by column name.
package sqlclient

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/driftsim/driftsim/engines"
)

// A server that has lost its leader may hold a statement for minutes.
const timeout = 5 * time.Second

// A Conn is one session with one server.
type Conn struct {
	db   *sql.DB
	conn *sql.Conn
}

// Open connects as root. A nil connect makes a real connection.
func Open(ctx context.Context, connect engines.Connector, address, password string) (*Conn, error) {
	if connect == nil {
		connect = mysql.MySQLDriver{}.OpenConnector
	}
	connector, err := connect("root:" + password + "@tcp(" + address + ")/") // a DSN has no escapes
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	db := sql.OpenDB(connector)
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Conn{db, conn}, nil
}

// Close ends the session. Nothing is left to lose by then, so it has no error.
func (c *Conn) Close() { _, _ = c.conn.Close(), c.db.Close() }

// Denied reports whether err is the server refusing the password.
func Denied(err error) bool {
	var refusal *mysql.MySQLError
	return errors.As(err, &refusal) && refusal.Number == 1045
}

// Exec runs a statement.
func (c *Conn) Exec(ctx context.Context, statement string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := c.conn.ExecContext(ctx, statement)
	return err
}

// A Row holds the columns that were asked for. NULL reads as "".
type Row struct {
	columns, values []string
}

// Text returns the value of a column.
func (r Row) Text(column string) string { return r.values[slices.Index(r.columns, column)] }

// Bool returns whether a column says "true".
func (r Row) Bool(column string) bool { return r.Text(column) == "true" }

// Int returns the number in a column.
func (r Row) Int(column string) (int, error) {
	n, err := strconv.Atoi(r.Text(column))
	if err != nil {
		return 0, fmt.Errorf("column %s: %w", column, err)
	}
	return n, nil
}

// First names the first column of a result, whatever the server calls it.
const First = ""

// Query returns the named columns of each row. Versions differ in the other
// columns and in their order; a missing one is an error.
func (c *Conn) Query(ctx context.Context, statement string, columns ...string) ([]Row, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	rows, err := c.conn.QueryContext(ctx, statement)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", statement, err)
	}
	defer rows.Close()
	served, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	into := slices.Repeat([]any{ignored{}}, len(served))
	cells, source := make([]cell, len(columns)), make([]*cell, len(columns))
	for i, column := range columns {
		at := slices.IndexFunc(served, func(name string) bool { return name == column || column == First })
		if at < 0 {
			return nil, fmt.Errorf("%s: the result has no column %s", statement, column)
		}
		if into[at] == (ignored{}) {
			into[at] = &cells[i]
		}
		source[i] = into[at].(*cell)
	}
	var result []Row
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		row := Row{columns, make([]string, len(columns))}
		for i, cell := range source {
			row.values[i] = cell.String
		}
		result = append(result, row)
	}
	return result, rows.Err()
}

// ignored skips the work of a column that nobody asked for.
type ignored struct{}

func (ignored) Scan(any) error { return nil }

// A cell shares its text with the row before if it can, as rows are much alike.
type cell struct{ sql.NullString }

func (c *cell) Scan(value any) error {
	text, ok := value.([]byte)
	if !ok {
		return c.NullString.Scan(value)
	}
	if c.String != string(text) {
		c.String = string(text)
	}
	return nil
}

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `''`)

// String returns s as a string literal. Double quotes would make it a name under ANSI_QUOTES.
func String(s string) string { return "'" + escapes.Replace(s) + "'" }

// Name returns s as an identifier.
func Name(s string) string { return "`" + strings.ReplaceAll(s, "`", "``") + "`" }
