package starrocksmodel_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftsim/driftsim/model"
)

const (
	notFound    = "ERROR 1064 (HY000): Backend node not found. Check if any backend node is down.backend: "
	invalidScan = "ERROR 1064 (HY000): Build Exec OlapScanNode fail, scan info is invalid"
)

func (s site) anyGroup(is func(model.Group) bool) bool {
	return slices.ContainsFunc(s.Database("default", "db").Groups, is)
}

func lost(g model.Group) bool { return g.Lost }

func (s site) replicatedIsWhole() bool {
	return !s.anyGroup(func(g model.Group) bool { return g.Table == "demo.replicated" && len(g.Up) < g.Copies })
}

func TestDeadBackendReadsAliveUntilTheFourthMiss(t *testing.T) {
	inSite(t, 1, 2, func(s site) {
		s.stop("be-0")
		s.within(15*time.Second, 20*time.Second, func() bool { return !s.member("be-0").Alive })
		single, replicated := s.reads()
		s.is(single, notFound+"["+host("be-0")+" alive: false inBlacklist: false] ["+host("be-1")+" alive: true inBlacklist: false] ")
		s.is(replicated, "ok")
		s.has(s.Write("default", "db"), "Tablet lost replicas. Check if any backend is down or not. tablet_id: ")

		s.Advance(24 * time.Hour)
		s.is(s.member("be-0").Registered, true)
		s.start("be-0")
		s.must(s.Settle())
		single, _ = s.reads()
		s.is(single, "ok")
	})
}

func TestForcedDropTurnsOneErrorIntoTheOtherAndTheDiskUndoesIt(t *testing.T) {
	inSite(t, 1, 2, func(s site) {
		s.stop("be-0")
		s.has(s.alter("DROP BACKEND", "be-0"), "Tables such as [demo.single] on the backend["+host("be-0")+":9050] have only one replica.")
		s.is(s.alter("DROP BACKEND", "be-0", "FORCE"), "")
		single, _ := s.reads()
		s.is(single, invalidScan)
		s.is(s.anyGroup(lost), false)

		s.start("be-0")
		s.must(s.Settle())
		single, _ = s.reads()
		s.is(single, "ok")
	})
}

func TestWipedBackendLosesLoneReplicasAndRegainsTheRest(t *testing.T) {
	inSite(t, 1, 3, func(s site) {
		s.wipe("be-0")
		s.must(s.Settle())
		single, replicated := s.reads()
		s.is(single, invalidScan)
		s.is(replicated, "ok")
		s.is([]bool{s.member("be-0").Alive, s.anyGroup(lost), s.replicatedIsWhole()}, "[true true true]")
	})
}

func TestReplicaThatMissedAWriteCatchesUp(t *testing.T) {
	inSite(t, 1, 3, func(s site) {
		s.stop("be-0")
		s.has(s.Write("default", "db"), "Tablet lost replicas") // demo.single's; the other table has its quorum
		s.has(s.sql("fe-0", `ADMIN SHOW REPLICA STATUS FROM demo.replicated WHERE STATUS != "OK"`, "Status"), "VERSION_ERROR")
		s.start("be-0")
		s.within(0, time.Minute, s.replicatedIsWhole)
	})
}

func TestDeadBackendIsToleratedFor900Seconds(t *testing.T) {
	inSite(t, 1, 4, func(s site) {
		s.stop("be-0")
		s.within(1020*time.Second, 1100*time.Second, s.replicatedIsWhole)
	})
}

func TestDecommissionMovesEverythingAndDrops(t *testing.T) {
	inSite(t, 1, 4, func(s site) {
		s.is(s.alter("DECOMMISSION BACKEND", "be-0"), "")
		s.has(s.alter("DECOMMISSION BACKEND", "be-1"),
			"It will cause insufficient BE number if these BEs are decommissioned because the table _statistics_.column_statistics requires 3 replicas.")
		s.within(3*time.Minute, 5*time.Minute, func() bool { return !s.member("be-0").Registered })
		s.stop("be-0")
		single, replicated := s.reads()
		s.is(single+replicated, "okok")
	})
}

func TestCancelledDecommissionKeepsTheBackend(t *testing.T) {
	inSite(t, 1, 4, func(s site) {
		s.is(s.alter("DECOMMISSION BACKEND", "be-0"), "")
		s.is(s.sql("fe-0", "SHOW BACKENDS", "SystemDecommissioned"), "true false false false")
		s.is(s.sql("fe-0", `CANCEL DECOMMISSION BACKEND "`+host("be-0")+`:9050"`), "")
		s.must(s.Settle())
		s.is(s.member("be-0").Registered && s.member("be-0").Shards > 0, true)
	})
}

func TestNewBackendGainsTablets(t *testing.T) {
	inSite(t, 1, 1, func(s site) {
		s.start("be-1")
		s.must(s.Settle())
		s.is(s.sql("fe-0", "SHOW BACKENDS", "TabletNum"), "4 3")
	})
}

func TestBackendAndTableRefusals(t *testing.T) {
	inSite(t, 1, 1, func(s site) {
		s.has(s.alter("ADD BACKEND", "be-0"), "Backend already exists with same host "+host("be-0")+" and port 9050")
		s.has(s.alter("DROP BACKEND", "be-9"), "backend does not exists["+host("be-9")+":9050]")
		s.has(s.alter("DECOMMISSION BACKEND", "be-9"), "Backend does not exist["+host("be-9")+":9050]")
		s.has(s.sql("fe-0", "CREATE TABLE demo.t (k BIGINT) DISTRIBUTED BY HASH(k)"), "Table replication num should be less than of equal to the number of available BE nodes.")
		s.is(s.alter("ADD BACKEND", "be-9"), "")
		s.is(s.sql("fe-0", "SHOW BACKENDS", "Alive", "BePort"), "true 9060 false -1")
	})
}
