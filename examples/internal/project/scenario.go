package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/apecloudmysql/apecloudmysqlmodel"
	"github.com/driftsim/driftsim/engines/mysql/mysqlmodel"
	"github.com/driftsim/driftsim/engines/starrocks/starrocksmodel"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

type engine struct {
	name  string
	model engines.Model
}

// models are asked in this order whether they recognise a container.
var models = []engine{{"starrocks", starrocksmodel.New}, {"apecloud-mysql", apecloudmysqlmodel.New}, {"mysql", mysqlmodel.New}}

// InLockstep builds the operator, and returns its scenario.
func (p *Project) InLockstep(ctx context.Context, progress func(done, total int)) (props.Scenario, error) {
	s, err := p.scenario(func(string) bool { return true })
	if err != nil {
		return s, err
	}
	files := map[string]string{}
	for inside, outside := range p.Files {
		if files[inside] = p.path(outside); !p.has(outside) {
			return s, fmt.Errorf("%s: files: there is no %s", File, files[inside])
		}
	}
	program, err := sim.Build(ctx, p.path(p.Main), progress)
	if err != nil {
		return s, err
	}
	program.Args, program.Env, program.Files = p.Flags, p.environment(), files
	if s.World.Program = program; p.deployment != nil {
		program.Deployment, program.Container, s.World.OperatorNamespace = p.Deployment, p.Container, p.deployment.Namespace
	}
	return s, nil
}

// Served returns the scenario of an operator that is a command. It runs in no pod, and nothing calls its webhooks.
func (p *Project) Served(command sim.Command) (props.Scenario, error) {
	s, err := p.scenario(func(kind string) bool {
		return kind != "Deployment" && !strings.HasSuffix(kind, "WebhookConfiguration")
	})
	command.Args, command.Env = slices.Concat(command.Args, p.Flags), p.environment()
	s.World.Command = &command
	return s, err
}

func (p *Project) environment() (env []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		env = append(env, name+"="+p.Env[name])
	}
	return env
}

func (p *Project) scenario(installs func(kind string) bool) (props.Scenario, error) {
	s := props.Scenario{
		World:    sim.Config{Scheme: clientgoscheme.Scheme, CRDs: p.crds, ServerVersion: p.ServerVersion, CertManager: *p.CertManager},
		Resource: p.resource, Without: p.Without, Known: slices.Clone(p.Known),
	}
	for _, obj := range p.installed {
		if installs(obj.GetKind()) || slices.Contains(p.listed, obj) {
			s.World.Objects = append(s.World.Objects, obj)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(p.Edits)) {
		s.Actions = append(s.Actions, props.Set(path, p.Edits[path]...))
	}
	if s.Actions != nil {
		s.Actions = append(s.Actions, props.Recreate(), props.Delete())
	}
	if err := p.addEngines(&s); err != nil {
		return s, err
	}
	return s, validate(s)
}

var ownWords = strings.NewReplacer("props.Scenario.Without", File+": without", "props.Scenario.Actions", File+": edits",
	"sim.Config: ServerVersion", File+": serverVersion", "sim.Config:", "install the manifests:")

// validate finds what it can before the operator is built, which may take minutes.
func validate(s props.Scenario) error {
	if err := cmp.Or(s.Validate(), sim.Run(s.World, func(*sim.World) error { return nil })); err != nil {
		return errors.New(ownWords.Replace(err.Error()))
	}
	return nil
}

func (p *Project) addEngines(s *props.Scenario) error {
	var names []string
	for _, e := range models {
		if names = append(names, e.name); p.Engines == nil || slices.Contains(*p.Engines, e.name) {
			s.World.Engines = append(s.World.Engines, e.model)
		}
	}
	if p.Engines == nil { // the models are only on offer: nobody has said that a pod runs one
		s.Known = append(s.Known, "evidence/database")
		return nil
	}
	for _, name := range *p.Engines {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%s: engines: there is no model %q; there are %s", File, name, strings.Join(names, ", "))
		}
	}
	return nil
}
