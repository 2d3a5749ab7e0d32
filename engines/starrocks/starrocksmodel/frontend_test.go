package starrocksmodel_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestThreeFollowersSurviveOneLoss(t *testing.T) {
	inSite(t, 3, 1, func(s site) {
		s.is(s.sql("fe-2", "SHOW FRONTENDS", "Role", "Alive"), "LEADER true FOLLOWER true FOLLOWER true")
		s.stop("fe-0")
		s.is(s.sql("fe-1", "SHOW FRONTENDS"), "context deadline exceeded")
		s.within(0, 3*time.Second, func() bool { return len(s.leaders()) == 1 })
		s.must(s.Write("default", "db"))
		s.start("fe-0")
		s.must(s.Settle())
		s.is(s.member("fe-0").Role, "follower")
	})
}

func TestTwoFollowersNeedBoth(t *testing.T) {
	inSite(t, 2, 1, func(s site) {
		s.stop("fe-1")
		s.has(s.Write("default", "db"), "does not answer")
		s.within(10*time.Second, 45*time.Second, func() bool { return !s.member("fe-0").Running })
		s.Advance(time.Minute)
		s.has(s.sql("fe-0", "SHOW DATABASES"), "connection refused")
		s.start("fe-1")
		s.within(0, time.Minute, func() bool { return len(s.leaders()) == 1 })
	})
}

func TestDropChecksNoQuorum(t *testing.T) {
	inSite(t, 3, 1, func(s site) {
		s.stop("fe-2")
		s.is(s.alter("DROP FOLLOWER", "fe-1"), "")
		s.is(s.leaders(), "[]")
	})
}

func TestNewFollowerCountsOnlyOnceAlive(t *testing.T) {
	inSite(t, 1, 1, func(s site) {
		s.start("fe-1")
		s.within(0, time.Minute, func() bool { return s.member("fe-1").Registered })
		s.stop("fe-1")
		s.Advance(time.Hour)
		s.is(s.sql("fe-0", "SHOW FRONTENDS", "Join", "Alive", "QueryPort"), "true true 9030 false false 0")
	})
}

func TestDroppedFollowerRunsOnAndCannotRestart(t *testing.T) {
	inSite(t, 3, 1, func(s site) {
		s.is(s.alter("DROP FOLLOWER", "fe-2"), "")
		s.Advance(time.Hour)
		s.has(s.sql("fe-2", "SHOW FRONTENDS"), "Internal error processing forward")
		s.is(s.sql("fe-2", "SHOW PROC '/frontends'", "Role"), "FOLLOWER FOLLOWER FOLLOWER")
		s.is(s.alter("ADD FOLLOWER", "fe-2"), "")
		s.crash("fe-2")
		s.Advance(time.Minute)
		var pods corev1.PodList
		s.must(s.Client().List(s.Context(), &pods))
		s.has(pods.Items[3].Status.ContainerStatuses[0].LastTerminationState.Terminated.Message, "current node is not added to the cluster")
		s.wipe("fe-2")
		s.within(0, time.Minute, func() bool { return s.member("fe-2").Alive })
	})
}

func TestObserverDoesNotVoteAndExitsWhenDropped(t *testing.T) {
	inSite(t, 1, 1, func(s site) {
		s.start("fe-1")
		// Before its entrypoint can add it as a follower.
		s.within(0, time.Minute, func() bool { return s.Snapshot().Pods[2].Status == "Running" })
		s.is(s.alter("ADD OBSERVER", "fe-1"), "")
		s.must(s.Settle())
		s.is(s.sql("fe-1", "SHOW FRONTENDS", "Role", "Alive"), "LEADER true OBSERVER true")
		s.is(s.Database("default", "db").Groups[0].Members, "[fe-0]")
		s.has(s.alter("DROP FOLLOWER", "fe-1"), "FOLLOWER does not exist["+host("fe-1")+":9010]")
		s.is(s.alter("DROP OBSERVER", "fe-1"), "")
		s.is(s.member("fe-1").Running, false)
	})
}

func TestWipedFrontendRejoinsWhileOthersAnswer(t *testing.T) {
	inSite(t, 3, 1, func(s site) {
		s.wipe("fe-0")
		s.must(s.Settle())
		s.is(s.sql("fe-0", "SHOW FRONTENDS", "Alive"), "true true true")
	})
}

func TestWipedFrontendFoundsASecondClusterInSilence(t *testing.T) {
	inSite(t, 3, 1, func(s site) {
		s.stop("fe-1", "fe-2")
		s.wipe("fe-0")
		s.Advance(time.Minute)
		s.start("fe-1", "fe-2")
		s.must(s.Settle())
		s.is(len(s.leaders()), 2)
		s.is(s.sql("fe-0", "SHOW FRONTENDS", "Role"), "LEADER")
		s.has(s.sql("fe-1", "SHOW FRONTENDS", "Alive", "ErrMsg"), "false invalid cluster id: "+s.member("fe-0").ClusterID)
	})
}

func TestFrontendRefusals(t *testing.T) {
	inSite(t, 2, 1, func(s site) {
		s.is(s.alter("DROP FOLLOWER", "fe-0"), "Error 1064 (HY000): can not drop current master node.")
		s.has(s.alter("ADD OBSERVER", "fe-1"), "FE with the same host: "+host("fe-1")+" already exists")
		s.has(s.alter("ADD FOLLOWER", "fe-9"), "unknown fqdn host: "+host("fe-9"))
		s.has(s.alter("DROP FOLLOWER", "fe-9"), "frontend does not exist["+host("fe-9")+":9010]")
		s.has(s.sql("fe-0", `ALTER SYSTEM ADD FOLLOWER "fe-9"`), "Invalid host port: fe-9")
		s.has(s.sql("fe-0", "SHOW GRANTS"), "does not know the statement")
		s.is(s.sql("fe-0", "SET PASSWORD = PASSWORD('secret')"), "")
		s.has(s.sql("fe-0", "SHOW FRONTENDS"), "Error 1045 (28000): Access denied for user 'root' (using password: NO)")
	})
}
