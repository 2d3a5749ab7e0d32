// Package canned is a database/sql driver with fixed answers, for testing an admin driver against formats that no model gives.
package canned

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// A Row maps columns to values. A column that it lacks is NULL.
type Row map[string]any

// A Result is the answer to one query.
type Result struct {
	Columns string // separated by spaces
	Rows    []Row
}

// Servers answer queries by host, and then by statement.
type Servers struct {
	Answers map[string]map[string]Result
	// Executed has each statement that was not a query.
	Executed []string
}

// Connector is an engines.Connector.
func (s *Servers) Connector(dsn string) (driver.Connector, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	host, _, _ := strings.Cut(config.Addr, ".")
	return conn{s, host}, nil
}

type conn struct {
	*Servers
	host string
}

func (c conn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (conn) Driver() driver.Driver                          { return mysql.MySQLDriver{} }
func (conn) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (conn) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (conn) Close() error                                   { return nil }

func (c conn) ExecContext(_ context.Context, statement string, _ []driver.NamedValue) (driver.Result, error) {
	c.Executed = append(c.Executed, statement)
	return driver.ResultNoRows, nil
}

func (c conn) QueryContext(_ context.Context, statement string, _ []driver.NamedValue) (driver.Rows, error) {
	result, ok := c.Answers[c.host][statement]
	if !ok {
		return nil, fmt.Errorf("%s has no answer", c.host)
	}
	return &rows{strings.Fields(result.Columns), result.Rows}, nil
}

type rows struct {
	columns []string
	left    []Row
}

func (r *rows) Columns() []string { return r.columns }
func (r *rows) Close() error      { return nil }

// Next gives text as bytes, and numbers as they are, as go-sql-driver/mysql does.
func (r *rows) Next(into []driver.Value) error {
	if len(r.left) == 0 {
		return io.EOF
	}
	for i, column := range r.columns {
		into[i] = r.left[0][column]
		if text, ok := into[i].(string); ok {
			into[i] = []byte(text)
		}
	}
	r.left = r.left[1:]
	return nil
}
