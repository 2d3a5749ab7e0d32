package mysqlmodel

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

const persistedColumn = `~,~\(SELECT VARIABLE_VALUE FROM performance_schema\.persisted_variables WHERE VARIABLE_NAME~=~<string>\) AS (\w+)`

var grammar = simulate.NewGrammar(
	simulate.Query(`SELECT (@@[\w.]+(?:~,~@@[\w.]+)*)`+strings.Repeat(`(?:`+persistedColumn+`)?`, 2), (*server).selectVariables),
	simulate.Query(`SHOW REPLICA STATUS`, (*server).showReplicaStatus),
	simulate.Query(`SHOW (?:GLOBAL )?STATUS LIKE <string>`, (*server).showStatus),
	simulate.Query(`SELECT WAIT_FOR_EXECUTED_GTID_SET~\(~<string>~,~\d+~\)`, (*server).waitFor),
	simulate.Query(`SELECT STATE~,~ERROR_MESSAGE FROM performance_schema\.clone_status`, func(s *server, _ []string) (engines.Rows, error) {
		return engines.Rows{Columns: []string{"STATE", "ERROR_MESSAGE"}, Values: s.cloneStatus}, nil
	}),
	simulate.Query(`SELECT COUNT\(\*\) FROM demo\.replicated`, func(s *server, _ []string) (engines.Rows, error) {
		return oneValue("count(*)", strconv.Itoa(s.executed().size())), nil
	}),
	simulate.Query(`SELECT id FROM demo\.replicated ORDER BY id`, func(s *server, _ []string) (engines.Rows, error) {
		rows := engines.Rows{Columns: []string{"id"}}
		for _, id := range s.executed().rows() {
			rows.Values = append(rows.Values, []string{strconv.Itoa(id)})
		}
		return rows, nil
	}),

	simulate.Command(`INSERT INTO demo\.replicated VALUES~\((\d{1,9})\)`, func(s *server, args []string) error {
		row, _ := strconv.Atoi(args[0]) // the pattern has checked it
		return s.insert(row, true)
	}),
	simulate.Command(`SET (GLOBAL|PERSIST|PERSIST_ONLY) (\w+)~=~(?:(\w+)|<string>)`, (*server).setVariable),
	simulate.Command(`(START|STOP) REPLICA(?: (IO|SQL)_THREAD)?`, (*server).switchThreads),
	simulate.Command(`RESET REPLICA( ALL)?`, (*server).resetReplica),
	simulate.Command(`CHANGE REPLICATION SOURCE TO (.+)`, (*server).changeSource),
	simulate.Command(`CLONE INSTANCE FROM <string>@<string>:3306 IDENTIFIED BY <string>`, func(s *server, args []string) error {
		return s.clone(simulate.Unquote(args[1]), simulate.Unquote(args[0]), simulate.Unquote(args[2]))
	}),
	simulate.Command(`SHUTDOWN`, func(s *server, _ []string) error {
		s.shutDown()
		return nil
	}),
)

func (s *server) Connect(_ int, user, password string) (engines.Session, error) {
	return func(statement string) (engines.Rows, error) {
		run, ok := grammar.Parse(statement)
		if !ok {
			return engines.Rows{}, simulate.SQLError(1064, "42000", "the MySQL model does not know the statement %q", statement)
		}
		return run(s)
	}, simulate.Authenticate(user, password, s.password)
}

func oneValue(column, value string) engines.Rows {
	return engines.Rows{Columns: []string{column}, Values: [][]string{{value}}}
}

func unknownVariable(name string) error {
	return simulate.SQLError(1193, "HY000", "Unknown system variable '%s'", name)
}

func (s *server) selectVariables(args []string) (engines.Rows, error) {
	rows := engines.Rows{Columns: strings.Split(args[0], ","), Values: make([][]string, 1)}
	for i, column := range rows.Columns {
		rows.Columns[i] = strings.TrimSpace(column)
		name := strings.TrimPrefix(strings.ToLower(rows.Columns[i][len("@@"):]), "global.")
		value, known := s.variables[name]
		switch {
		case name == "server_uuid":
			value = s.uuid
		case name == "gtid_executed":
			value = s.executed().String()
		case !known:
			return engines.Rows{}, unknownVariable(name)
		}
		rows.Values[0] = append(rows.Values[0], value)
	}
	for column := range slices.Chunk(args[1:], 2) {
		if name, alias := simulate.Unquote(column[0]), column[1]; alias != "" {
			rows.Columns = append(rows.Columns, alias)
			rows.Values[0] = append(rows.Values[0], cmp.Or(s.persisted[name], engines.Null))
		}
	}
	return rows, nil
}

func (s *server) setVariable(args []string) error {
	name, value := strings.ToLower(args[1]), cmp.Or(args[2], simulate.Unquote(args[3]))
	if _, known := s.variables[name]; !known {
		return unknownVariable(name)
	}
	if strings.EqualFold(args[0], "PERSIST_ONLY") {
		s.persisted[name] = value
		return nil
	}
	if strings.HasSuffix(name, "read_only") && s.stuck() && !s.on(name) && (value == "1" || strings.EqualFold(value, "ON")) {
		return engines.ErrNoAnswer // it needs the commit lock
	}
	before, persisted := s.variables[name], s.persisted[name]
	if s.set(name, value); strings.EqualFold(args[0], "PERSIST") {
		s.persisted[name] = value
	}
	if s.variables[name] != before || s.persisted[name] != persisted {
		s.changed("has " + name + " = " + value)
	}
	return nil
}

func (s *server) switchThreads(args []string) error {
	start, thread := strings.EqualFold(args[0], "START"), strings.ToUpper(args[1])
	if start && s.upstream.host == "" {
		return simulate.SQLError(1200, "HY000", "The server is not configured as replica; fix in config file or with CHANGE REPLICATION SOURCE TO")
	}
	before := s.replica
	if thread != "IO" {
		s.applying = start
	}
	if thread != "SQL" && start {
		s.startReceiver()
	} else if thread != "SQL" {
		s.stopReceiver()
	}
	if s.replica != before {
		s.changed("ran " + strings.ToUpper(args[0]) + " REPLICA")
	}
	return nil
}

func (s *server) resetReplica(args []string) error {
	if s.receiving || s.applying {
		return simulate.SQLError(3081, "HY000", "This operation cannot be performed with running replication threads; run STOP REPLICA FOR CHANNEL '' first")
	}
	if s.relay, s.errno, s.failure = nil, 0, ""; args[0] != "" {
		s.upstream = channel{}
	}
	s.changed("ran RESET REPLICA")
	return nil
}

var sourceOption = simulate.Pattern(`(\w+)~=~(?:(\w+)|<string>)`)

// changeSource purges the relay log, unless the applier runs.
func (s *server) changeSource(args []string) error {
	if s.receiving {
		return simulate.SQLError(3021, "HY000", "This operation cannot be performed with a running replica io thread; run STOP REPLICA IO_THREAD FOR CHANNEL '' first.")
	}
	for _, option := range sourceOption.FindAllStringSubmatch(args[0], -1) {
		switch value := cmp.Or(option[2], simulate.Unquote(option[3])); strings.ToUpper(option[1]) {
		case "SOURCE_HOST":
			s.upstream.host = value
		case "SOURCE_USER":
			s.upstream.user = value
		case "SOURCE_PASSWORD":
			s.upstream.password = value
		case "SOURCE_CONNECT_RETRY":
			seconds, _ := strconv.ParseUint(value, 10, 31) // zero, and so the default, if it is no number
			s.upstream.retry = time.Duration(seconds) * time.Second
		}
	}
	if s.upstream.retry, s.errno, s.failure = cmp.Or(s.upstream.retry, time.Minute), 0, ""; !s.applying {
		s.relay = nil
	}
	s.changed("has the source " + s.upstream.host)
	return nil
}

var replicaColumns = strings.Fields(`Source_Host Source_User Source_Port Replica_IO_Running Replica_SQL_Running Seconds_Behind_Source
	Last_IO_Errno Last_IO_Error Last_SQL_Errno Last_SQL_Error Retrieved_Gtid_Set Executed_Gtid_Set`)

// showReplicaStatus lists as retrieved only what is not applied yet. The server lists more, which is in Executed_Gtid_Set too.
func (s *server) showReplicaStatus([]string) (engines.Rows, error) {
	rows := engines.Rows{Columns: replicaColumns}
	if s.upstream.host == "" {
		return rows, nil
	}
	receiver, applier, behind := "No", "No", engines.Null
	if s.feed != nil {
		receiver = "Yes"
	} else if s.receiving {
		receiver = "Connecting"
	}
	if s.applying {
		applier = "Yes"
	}
	if s.applying && s.delayed {
		behind = strconv.Itoa(int(s.container.Lag().Seconds()))
	} else if s.applying && s.feed != nil {
		behind = "0"
	}
	rows.Values = [][]string{{
		s.upstream.host, s.upstream.user, strconv.Itoa(port), receiver, applier, behind,
		strconv.Itoa(s.errno), s.failure, "0", "", s.relay.String(), s.executed().String(),
	}}
	return rows, nil
}

func (s *server) showStatus(args []string) (engines.Rows, error) {
	onOff := map[bool]string{true: "ON", false: "OFF"}
	rows := engines.Rows{Columns: []string{"Variable_name", "Value"}}
	prefix, wild := strings.CutSuffix(strings.ToLower(simulate.Unquote(args[0])), "%")
	for _, row := range [][]string{
		{"Rpl_semi_sync_replica_status", onOff[s.receiving && s.acknowledges]},
		{"Rpl_semi_sync_source_clients", strconv.Itoa(s.acknowledgers())},
		{"Rpl_semi_sync_source_status", onOff[s.semiSynchronous()]},
		{"Rpl_semi_sync_source_wait_sessions", strconv.Itoa(min(s.waiting.size(), 1))}, // the others queue behind the first
	} {
		if name := strings.ToLower(row[0]); name == prefix || wild && strings.HasPrefix(name, prefix) {
			rows.Values = append(rows.Values, row)
		}
	}
	return rows, nil
}

// waitFor answers at once, since replication takes no time unless it lags.
func (s *server) waitFor(args []string) (engines.Rows, error) {
	wanted, err := parseGTIDs(simulate.Unquote(args[0]))
	if err == nil && len(wanted.minusGTIDs(s.executed())) == 0 {
		return oneValue("WAIT_FOR_EXECUTED_GTID_SET", "0"), nil
	}
	return oneValue("WAIT_FOR_EXECUTED_GTID_SET", "1"), err
}
