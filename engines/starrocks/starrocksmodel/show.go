package starrocksmodel

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

// The columns are those of 3.3.0. Sizes and loads are not modelled, and read as zero.
var (
	frontendColumns = strings.Fields(`Name IP EditLogPort HttpPort QueryPort RpcPort Role ClusterId Join Alive
		ReplayedJournalId LastHeartbeat IsHelper ErrMsg StartTime Version`)
	backendColumns = strings.Fields(`BackendId IP HeartbeatPort BePort HttpPort BrpcPort LastStartTime LastHeartbeat Alive
		SystemDecommissioned ClusterDecommissioned TabletNum DataUsedCapacity AvailCapacity TotalCapacity UsedPct MaxDiskUsedPct
		ErrMsg Version Status DataTotalCapacity DataUsedPct CpuCores NumRunningQueries MemUsedPct CpuUsedPct DataCacheMetrics Location`)
	computeColumns = strings.Fields(`ComputeNodeId IP HeartbeatPort BePort HttpPort BrpcPort LastStartTime LastHeartbeat Alive
		SystemDecommissioned ClusterDecommissioned ErrMsg Version CpuCores NumRunningQueries MemUsedPct CpuUsedPct HasStoragePath`)
	partitionColumns = strings.Fields(`PartitionId PartitionName VisibleVersion VisibleVersionTime VisibleVersionHash State PartitionKey
		Range DistributionKey Buckets ReplicationNum StorageMedium CooldownTime LastConsistencyCheckTime DataSize IsInMemory RowCount`)
	statisticColumns = strings.Fields(`DbId DbName TableNum PartitionNum IndexNum TabletNum ReplicaNum UnhealthyTabletNum
		InconsistentTabletNum CloningTabletNum ErrorStateTabletNum`)
	replicaColumns = strings.Fields(`TabletId ReplicaId BackendId Version LastFailedVersion LastSuccessVersion CommittedVersion
		SchemaHash VersionNum IsBad IsSetBadForce State Status`)
)

var itoa, btoa = strconv.Itoa, strconv.FormatBool

func timestamp(t time.Time) string {
	if t.IsZero() {
		return engines.Null
	}
	return t.UTC().Format(time.DateTime)
}

// lastHeartbeat fills in the rounds that were skipped because they would change nothing.
func (l *liveness) lastHeartbeat() string {
	if l.Alive && !l.Doubted() {
		return timestamp(time.Now().Truncate(heartbeatPeriod))
	}
	return timestamp(l.seenAt)
}

// seen returns value for a node that has answered a heartbeat, and otherwise the placeholder.
func (l *liveness) seen(value, placeholder string) string {
	if l.seenAt.IsZero() {
		return placeholder
	}
	return value
}

func showFrontends(_ *frontend, c *cluster, args []string) (engines.Rows, error) {
	return showOwnFrontends(c.quorum.Leader(), c, args)
}

// showOwnFrontends follows FrontendsProcNode: the answering frontend is always alive.
func showOwnFrontends(self *frontend, c *cluster, _ []string) (engines.Rows, error) {
	rows := engines.Rows{Columns: frontendColumns}
	for _, m := range self.meta.view {
		f := cmp.Or(c.frontendNamed(m.name), &frontendEntry{membership: m, joined: true})
		shown, alive, position, started := role(f.observer), f.Alive || f.name == self.meta.name, 0, "NULL"
		if fe := c.process(f); fe != nil {
			position = fe.meta.position
			if fe == c.quorum.Leader() && c.frontendNamed(self.meta.name) != nil {
				shown = "LEADER"
			}
		}
		if f.Alive {
			started = timestamp(f.startedAt)
		}
		rows.Values = append(rows.Values, []string{
			f.name, f.host, itoa(f.port), itoa(feHTTPPort), f.seen(itoa(queryPort), "0"), f.seen(itoa(feRPCPort), "0"),
			shown, itoa(c.id), btoa(f.joined), btoa(alive), itoa(position), f.lastHeartbeat(), btoa(!f.observer), f.problem, started, f.seen(f.version, "NULL"),
		})
	}
	return rows, nil
}

// showBackends follows BackendsProcDir and ComputeNodeProcDir. TabletNum is the leader's count, not the disk's.
func showBackends(_ *frontend, c *cluster, args []string) (engines.Rows, error) {
	const size, share = "0.000 B", "0.00 %"
	rows, compute := engines.Rows{Columns: backendColumns}, args[0] != ""
	if compute {
		rows.Columns = computeColumns
	}
	for _, b := range c.backends {
		row := append(make([]string, 0, len(rows.Columns)),
			itoa(b.id), b.host, itoa(b.port), b.seen(itoa(bePort), "-1"), b.seen(itoa(beHTTPPort), "-1"), b.seen(itoa(brpcPort), "-1"),
			timestamp(b.startedAt), b.lastHeartbeat(), btoa(b.Alive), btoa(b.decommissioned), "false")
		switch {
		case b.compute != compute:
		case compute:
			rows.Values = append(rows.Values, append(row, b.problem, b.version, "0", "0", share, "0.0 %", "true"))
		default:
			rows.Values = append(rows.Values, append(row, itoa(b.replicas), size, size, size, share, share, b.problem, b.version,
				`{"lastSuccessReportTabletsTime":"N/A"}`, size, share, "0", "0", share, "0.0 %", "N/A", ""))
		}
	}
	slices.SortFunc(rows.Values, func(a, b []string) int { return strings.Compare(a[1], b[1]) })
	return rows, nil
}

// selectStored follows BeTabletsSystemTable, which each backend that is alive fills from its own disk.
func selectStored(_ *frontend, c *cluster, _ []string) (engines.Rows, error) {
	rows := engines.Rows{Columns: []string{"BE_ID", "TABLET_ID"}}
	for _, b := range c.backends {
		if be := c.serving(b); be != nil && b.Alive {
			for _, id := range slices.Sorted(maps.Keys(be.storage().versions)) {
				rows.Values = append(rows.Values, []string{itoa(b.id), itoa(id)})
			}
		}
	}
	return rows, nil
}

// showStatistic gives the last row of StatisticProcDir, the totals.
func showStatistic(_ *frontend, c *cluster, _ []string) (engines.Rows, error) {
	var tablets, replicas, unhealthy, cloning int
	for _, t := range c.tables {
		tablets += len(t.tablets)
		cloning += count(t.tablets, func(t *tablet) bool { return t.cloning })
		for _, tablet := range t.tablets {
			if replicas += len(tablet.replicas); !c.sharedData && (tablet.stable() != t.copies || len(tablet.replicas) != t.copies) {
				unhealthy++
			}
		}
	}
	tables := itoa(len(c.tables))
	return engines.Rows{Columns: statisticColumns, Values: [][]string{
		{"Total", itoa(len(c.databases)), tables, tables, tables, itoa(tablets), itoa(replicas), itoa(unhealthy), "0", itoa(cloning), "0"},
	}}, nil
}

func showDatabases(_ *frontend, c *cluster, _ []string) (engines.Rows, error) {
	rows := engines.Rows{Columns: []string{"Database"}}
	for _, name := range slices.Sorted(slices.Values(append([]string{"information_schema", "sys"}, c.databases...))) {
		rows.Values = append(rows.Values, []string{name})
	}
	return rows, nil
}

func showTables(_ *frontend, c *cluster, args []string) (engines.Rows, error) {
	database, width := simulate.Unquote(args[1]), 1
	if args[0] != "" {
		width = 2
	}
	rows := engines.Rows{Columns: []string{"Tables_in_" + database, "Table_type"}[:width]}
	for _, t := range c.tables {
		if t.database == database {
			rows.Values = append(rows.Values, []string{t.name, "BASE TABLE"}[:width])
		}
	}
	return rows, c.checkDatabase(database)
}

func showPartitions(_ *frontend, c *cluster, args []string) (engines.Rows, error) {
	t, err := c.named(args)
	if err != nil {
		return engines.Rows{}, err
	}
	visible, rows := emptyVersion, 0
	for _, tablet := range t.tablets {
		visible, rows = max(visible, tablet.version), rows+tablet.rows
	}
	return engines.Rows{Columns: partitionColumns, Values: [][]string{{
		itoa(t.id), t.name, itoa(visible), engines.Null, "0", "NORMAL", "", "", "k", itoa(len(t.tablets)), itoa(t.copies),
		"HDD", "9999-12-31 15:59:59", engines.Null, "0B", "false", itoa(rows),
	}}}, nil
}

func showReplicaStatus(_ *frontend, c *cluster, args []string) (engines.Rows, error) {
	t, err := c.named(args)
	if err != nil {
		return engines.Rows{}, err
	}
	rows, operator, wanted := engines.Rows{Columns: replicaColumns}, args[2], simulate.Unquote(args[3])
	for _, tablet := range t.tablets {
		for _, r := range tablet.replicas {
			status, failed := tablet.status(r), -1
			if r.version < tablet.version {
				failed = tablet.version
			}
			if operator == "" || strings.EqualFold(status, wanted) == (operator == "=") {
				rows.Values = append(rows.Values, []string{
					itoa(tablet.id), itoa(r.id), itoa(r.backend.id), itoa(r.version), itoa(failed), itoa(r.version), itoa(tablet.version),
					"0", "1", btoa(r.bad), "false", "NORMAL", status,
				})
			}
		}
	}
	return rows, nil
}

func selectCount(fe *frontend, c *cluster, args []string) (engines.Rows, error) {
	if !c.reaches(&fe.node) {
		return engines.Rows{}, engines.ErrNoAnswer
	}
	t, err := c.named(args)
	if err != nil {
		return engines.Rows{}, err
	}
	rows, err := c.scan(t)
	return engines.Rows{Columns: []string{"count(*)"}, Values: [][]string{{itoa(rows)}}}, err
}
