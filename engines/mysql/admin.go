package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/voters"
)

// admin implements [engines.Admin].
type admin struct{ engines.Access }

func (a admin) Observe(ctx context.Context, site *engines.Site) (engines.View, error) {
	g := survey(ctx, a.Access, site)
	defer g.close()
	view := engines.View{Roles: map[string]string{}}
	for _, s := range g.servers {
		if s.conn != nil {
			view.Roles[s.Name] = g.role(s)
		}
	}
	if g.primary == nil {
		_, err := g.elect(nil)
		view.NeedsRepair = err == nil
		return view, g.noPrimary(err)
	}
	// MySQL has no cluster id, so the first primary lends its own.
	view.ClusterID, view.Members, view.NeedsRepair = g.primary.uuid, g.members(), g.any(g.astray) || g.waitsInVain()
	return view, nil
}

func (g *group) members() (members []engines.Member) {
	for _, s := range g.servers {
		if m, ok := g.member(s); ok {
			members = append(members, m)
		}
	}
	return members
}

func (g *group) noPrimary(why error) error {
	reasons := []string{"there is no primary"}
	if why != nil {
		reasons = append(reasons, why.Error())
	}
	for _, s := range g.servers {
		if s.silence != nil {
			reasons = append(reasons, fmt.Sprintf("%s does not answer (%v)", s.Name, s.silence))
		}
	}
	return errors.New(strings.Join(reasons, ", "))
}

func (a admin) Repair(ctx context.Context, site *engines.Site) error {
	g := survey(ctx, a.Access, site)
	defer g.close()
	if g.primary == nil {
		return g.failOver(ctx, nil)
	}
	return g.mend(ctx)
}

// with runs f on an instance, if there is a primary.
func (a admin) with(ctx context.Context, site *engines.Site, instance string, f func(*group, *server) error) error {
	g := survey(ctx, a.Access, site)
	defer g.close()
	if g.primary == nil {
		return g.noPrimary(nil)
	}
	return f(g, g.server(instance))
}

func (a admin) Join(ctx context.Context, site *engines.Site, instance string) error {
	return a.with(ctx, site, instance, func(g *group, s *server) error {
		if s.conn == nil || s.marked {
			return s.silence
		}
		return g.admit(ctx, s)
	})
}

func (admin) MinSize(context.Context, *engines.Site, string) (int, string, error) {
	return 1, "the data needs a member", nil
}

func (a admin) CheckStop(ctx context.Context, site *engines.Site, instance string) error {
	return a.with(ctx, site, instance, func(g *group, _ *server) error {
		var full []engines.Member
		for _, m := range g.members() {
			if !m.Joining {
				full = append(full, m)
			}
		}
		return voters.CheckStop(site, full, instance)
	})
}

func (a admin) Switchover(ctx context.Context, site *engines.Site, instance string) error {
	return a.with(ctx, site, instance, func(g *group, s *server) error {
		if s == g.primary {
			return nil
		}
		return g.switchOver(ctx, s)
	})
}

// Leave has nothing to do for a silent one: it has left once it is redundant.
func (a admin) Leave(ctx context.Context, site *engines.Site, instance string) error {
	return a.with(ctx, site, instance, func(g *group, s *server) error {
		if s == g.primary {
			return errors.New("it is the primary")
		}
		s.Leaving = true
		if err := g.mend(ctx); err != nil {
			return err
		}
		switch {
		case (s.marked || s.conn == nil) && !g.redundant():
			return errors.New("no replica that stays has the last writes yet")
		case s.conn == nil:
			return nil
		}
		return s.detach(ctx)
	})
}
