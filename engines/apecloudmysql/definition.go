// Package apecloudmysql runs and manages ApeCloud MySQL, whose members replicate
// through a consensus log. Package apecloudmysqlmodel, below this one, simulates it.
package apecloudmysql

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

const (
	name           = "apecloud-mysql"
	defaultVersion = "8.0.30"
	dataPath       = "/data/mysql"
	queryPort      = 3306
	consensusPort  = 13306
)

// Definition is the [engines.Definition] of ApeCloud MySQL.
type Definition struct{}

var reserved = regexp.MustCompile(`(?i)^(loose.)?(cluster.(id|info|learner.node)|port|datadir)$`)

// Components implements [engines.Definition].
func (Definition) Components(c *model.Cluster) ([]engines.Component, error) {
	ours := func(spec model.ComponentSpec) bool { return strings.HasPrefix(spec.Definition, name) }
	switch {
	case c.Spec.Definition != name && !slices.ContainsFunc(c.Spec.Components, ours):
		return nil, engines.ErrOtherEngine
	case len(c.Spec.Components) != 1:
		return nil, errors.New("spec: ApeCloud MySQL is supported as one component, with no proxy")
	case c.Spec.Topology != "" && c.Spec.Topology != name:
		return nil, fmt.Errorf("spec.topology: %q is not supported, only %s", c.Spec.Topology, name)
	}
	return []engines.Component{{
		Name: c.Spec.Components[0].Name, Voting: true, WriteRole: "leader", ReadRoles: []string{"follower", "learner"}, DataPath: dataPath,
		Ports:   []corev1.ServicePort{{Name: "mysql", Port: queryPort}},
		Version: cmp.Or(c.Spec.Components[0].Version, defaultVersion), Founding: "OFF", Joining: "ON",
		ConfigFile: "/etc/mysql/conf.d/my.cnf", ConfigHeader: "[mysqld]\n", Reserved: reserved,
	}}, nil
}

// Container implements [engines.Definition]. The server reads its consensus
// options only on an empty disk; after that it keeps the members itself.
func (Definition) Container(c *model.Cluster, launch engines.Launch) corev1.Container {
	self := address(engines.Host(c, launch.Component.Name, launch.Instance), consensusPort)
	return corev1.Container{
		Name:  "mysql",
		Image: "apecloud/apecloud-mysql-server:" + launch.Version,
		Args:  []string{"mysqld", "--datadir=" + dataPath + "/data", "--cluster-id=1", "--cluster-info=" + self + "@1", "--cluster-learner-node=" + engines.Start},
		Env:   []corev1.EnvVar{{Name: "MYSQL_ROOT_HOST", Value: "%"}, {Name: "MYSQL_ROOT_PASSWORD", ValueFrom: launch.Password}},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(queryPort)}}, PeriodSeconds: 2,
		},
	}
}

func address(host string, port int) string { return host + ":" + strconv.Itoa(port) }

// Admin implements [engines.Definition].
func (Definition) Admin(access engines.Access) engines.Admin { return admin{access} }
