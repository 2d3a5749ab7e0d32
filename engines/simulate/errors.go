package simulate

import (
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"github.com/driftsim/driftsim/engines"
)

// SQLError returns an error as go-sql-driver/mysql reports it.
func SQLError(number uint16, state, format string, args ...any) error {
	return &mysql.MySQLError{Number: number, SQLState: [5]byte([]byte(state)), Message: fmt.Sprintf(format, args...)}
}

// Authenticate lets in root with the right password.
func Authenticate(user, password, want string) error {
	if user == "root" && password == want {
		return nil
	}
	using := "YES"
	if password == "" {
		using = "NO"
	}
	return SQLError(1045, "28000", "Access denied for user '%s' (using password: %s)", user, using)
}

// ClientError returns err as the mysql client would print it, or "" for nil.
func ClientError(err error, host string, port int) string {
	var refusal *mysql.MySQLError
	switch {
	case err == nil:
		return ""
	case errors.As(err, &refusal):
		return fmt.Sprintf("ERROR %d (%s): %s", refusal.Number, refusal.SQLState[:], refusal.Message)
	case errors.Is(err, engines.ErrNoAnswer):
		return "no answer"
	}
	return fmt.Sprintf("ERROR 2003 (HY000): Can't connect to MySQL server on '%s:%d'", host, port)
}
