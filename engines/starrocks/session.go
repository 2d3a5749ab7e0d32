package starrocks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/sqlclient"
	"github.com/driftsim/driftsim/model"
)

// A session is a connection to a frontend that has just reached the leader.
type session struct {
	*sqlclient.Conn
	site *engines.Site
	layout
	instance  string           // the frontend
	failures  map[string]error // of those tried before it
	clusterID string
	frontends []frontend
}

var errUninitialized = errors.New("the new database has yet to get its password")

// open tries each ready frontend by its own name. The Service could lead to one
// that was dropped or has founded a cluster of its own, since both stay ready.
func (a admin) open(ctx context.Context, site *engines.Site, password string) (*session, error) {
	s := &session{site: site, failures: map[string]error{}}
	var err error
	if s.layout, err = layoutOf(site.Cluster); err != nil {
		return nil, err
	}
	var tried []string
	for _, in := range site.Instances {
		if in.Component != s.fe.Name || !in.Up {
			continue
		}
		if s.Conn, err = sqlclient.Open(ctx, a.Connector, address(s.host(s.fe, in.Name), queryPort), password); err == nil {
			if err = s.readFrontends(ctx); err == nil {
				s.instance = in.Name
				return s, nil
			}
			s.Close()
		}
		if sqlclient.Denied(err) && site.Cluster.Status.ClusterID == "" {
			return nil, errUninitialized
		}
		s.failures[in.Name], tried = err, append(tried, in.Name)
	}
	if tried == nil {
		return nil, errors.New("no frontend is ready")
	}
	return nil, fmt.Errorf("no leader is reached through %s: %w", strings.Join(tried, " or "), err)
}

// with runs f in a session.
func (a admin) with(ctx context.Context, site *engines.Site, f func(*session) error) error {
	s, err := a.open(ctx, site, site.Password)
	if err != nil {
		return err
	}
	defer s.Close()
	return f(s)
}

func (s *session) host(component *model.ComponentSpec, instance string) string {
	return engines.Host(s.site.Cluster, component.Name, instance)
}

func (s *session) isFrontend(instance string) bool {
	spec, _ := s.site.Cluster.ParseInstance(instance)
	return spec == s.fe
}

// find returns the member that is the instance.
func find[M interface{ is(string) bool }](members []M, instance string) (member M, ok bool) {
	if i := slices.IndexFunc(members, func(m M) bool { return m.is(instance) }); i >= 0 {
		return members[i], true
	}
	return member, false
}
