package sqlconn

import (
	"database/sql/driver"
	"slices"
	"strings"
	"testing"

	"github.com/driftsim/driftsim/engines"
)

func TestDescribe(t *testing.T) {
	for _, tc := range []struct{ statement, verb, detail string }{
		{`SHOW FRONTENDS`, VerbQuery, `SHOW FRONTENDS`},
		{`SET sql_log_bin = 0`, VerbQuery, `SET sql_log_bin = 0`},
		{`SET GLOBAL super_read_only = ON`, VerbSQL, `SET GLOBAL super_read_only = ON`},
		{`SET PERSIST super_read_only = ON`, VerbSQL, `SET PERSIST super_read_only = ON`},
		{`SET PASSWORD = PASSWORD("secret")`, VerbSQL, `SET PASSWORD …`},
		{`CREATE USER app IDENTIFIED BY "secret"`, VerbSQL, `CREATE USER app IDENTIFIED …`},
		{
			`CHANGE REPLICATION SOURCE TO SOURCE_HOST = "db-0", SOURCE_PASSWORD = "secret"`, VerbSQL,
			`CHANGE REPLICATION SOURCE TO SOURCE_HOST = "db-0", SOURCE_PASSWORD …`,
		},
	} {
		if got := describe(tc.statement); got.Verb != tc.verb || got.Detail != tc.detail {
			t.Errorf("describe(%q) = %s %q, want %s %q", tc.statement, got.Verb, got.Detail, tc.verb, tc.detail)
		}
	}
}

func TestRowsThatShareMemoryKeepTheirValues(t *testing.T) {
	values := [][]string{{"", "ab", engines.Null}, {"c", "de", ""}, {engines.Null, strings.Repeat("f", 300), "g"}, {"h", "", "i"}}
	r, dest := rows{Rows: engines.Rows{Values: values}}, make([]driver.Value, 3)
	for _, want := range values {
		if err := r.Next(dest); err != nil {
			t.Fatal(err)
		}
		got := slices.Repeat([]string{engines.Null}, len(dest))
		for i, value := range dest {
			if text, _ := value.([]byte); text != nil {
				got[i] = string(text)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
