package flaws

import (
	"context"
	"database/sql/driver"

	"github.com/driftsim/driftsim/engines"
)

// A sqlFlaw stands between the core and one connection.
type sqlFlaw func(connection) connection

// connection is as much of one as the admin drivers use.
type connection interface {
	driver.Conn
	driver.QueryerContext
	driver.ExecerContext
}

func (f sqlFlaw) through(connect engines.Connector) engines.Connector {
	return func(dsn string) (driver.Connector, error) {
		connector, err := connect(dsn)
		return flawedConnector{connector, f}, err
	}
}

type flawedConnector struct {
	driver.Connector
	flaw sqlFlaw
}

func (c flawedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return c.flaw(conn.(connection)), nil
}
