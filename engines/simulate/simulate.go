// Package simulate holds the small parts that the engine models share.
package simulate

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/driftsim/driftsim/engines"
)

// Between draws a duration, in whole milliseconds.
func Between(w engines.World, least, most time.Duration) time.Duration {
	return (least + time.Duration(w.Rand().Int64N(int64(most-least)))).Truncate(time.Millisecond)
}

// An Alarm is a timer that is set at most once at a time. The zero Alarm is not set.
type Alarm struct{ stop func() }

// Set does nothing if the alarm is set already.
func (a *Alarm) Set(w engines.World, d time.Duration, f func()) {
	if a.stop == nil {
		a.stop = w.After(d, func() {
			a.stop = nil
			f()
		})
	}
}

// AtTick sets the alarm for the next round of a daemon with that period. A
// daemon's rounds are only run while they could change something.
func (a *Alarm) AtTick(w engines.World, period time.Duration, f func()) {
	a.Set(w, period-time.Duration(time.Now().UnixNano())%period, f)
}

func (a *Alarm) IsSet() bool { return a.stop != nil }

func (a *Alarm) Cancel() {
	if a.stop != nil {
		a.stop()
		a.stop = nil
	}
}

// First returns the first item for which is holds, or nil.
func First[T any](items []*T, is func(*T) bool) *T {
	if i := slices.IndexFunc(items, is); i >= 0 {
		return items[i]
	}
	return nil
}

// Elect returns one of the candidates with the newest log.
func Elect[T any](w engines.World, candidates []T, position func(T) int) T {
	newest := position(slices.MaxFunc(candidates, func(a, b T) int { return position(a) - position(b) }))
	candidates = slices.DeleteFunc(candidates, func(c T) bool { return position(c) < newest })
	return candidates[w.Rand().IntN(len(candidates))]
}

// Together returns the voters that can reach each other: those on the leader's
// side of any partition or, with no leader, on the side that has the most.
func Together[T any](voters []*T, leader *T, container func(*T) engines.Container) []*T {
	side, most := "", 0
	if leader != nil {
		side, most = container(leader).Side(), len(voters)
	}
	for _, v := range voters {
		if most >= len(voters) {
			break
		}
		own, n := container(v).Side(), 0
		for _, other := range voters {
			if container(other).Side() == own {
				n++
			}
		}
		if n > most {
			side, most = own, n
		}
	}
	return slices.DeleteFunc(voters, func(v *T) bool { return container(v).Side() != side })
}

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
