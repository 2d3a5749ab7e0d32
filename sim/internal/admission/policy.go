package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	registration "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A policy is a ValidatingAdmissionPolicy under one binding. Upstream's library evaluates its expressions.
type policy struct {
	*registration.ValidatingAdmissionPolicy
	binding *registration.ValidatingAdmissionPolicyBinding
	// params are what the binding refers to. With no paramKind there is one, which is nil.
	params  []runtime.Object
	problem error
}

// policies returns a hook for each that may deny r. It needs the loop's lock.
func (w *Webhooks) policies(r *request) (hooks []hook) {
	for _, binding := range store.All[*registration.ValidatingAdmissionPolicyBinding](w.store, "") {
		p := store.Find[*registration.ValidatingAdmissionPolicy](w.store, "", binding.Spec.PolicyName)
		if p == nil || !slices.Contains(binding.Spec.ValidationActions, registration.Deny) || p.Spec.MatchConstraints == nil {
			continue
		}
		h, matches := w.constrained(*p.Spec.MatchConstraints, r)
		if narrower := binding.Spec.MatchResources; matches && narrower != nil {
			within, ok := w.constrained(*narrower, r)
			matches = ok && selects(within.ObjectSelector, r.labels)
		}
		if matches {
			h.Name, h.MatchConditions, h.FailurePolicy, h.policy = p.Name, p.Spec.MatchConditions, p.Spec.FailurePolicy, &policy{ValidatingAdmissionPolicy: p, binding: binding}
			h.policy.params, h.policy.problem = w.paramsOf(h.policy, r)
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// constrained returns a hook with those constraints, and whether r meets them but for its labels.
func (w *Webhooks) constrained(m registration.MatchResources, r *request) (h hook, matches bool) {
	h.NamespaceSelector, h.ObjectSelector, h.MatchPolicy = m.NamespaceSelector, m.ObjectSelector, m.MatchPolicy
	covers := func(rule registration.NamedRuleWithOperations) bool {
		h.Rules = []registration.RuleWithOperations{rule.RuleWithOperations}
		h.version = h.versionFor(r)
		return h.version != "" && (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, r.key.Name))
	}
	matches = !slices.ContainsFunc(m.ExcludeResourceRules, covers) && (len(m.ResourceRules) == 0 || slices.ContainsFunc(m.ResourceRules, covers))
	return h, matches && w.inNamespace(h, r)
}

func (w *Webhooks) paramsOf(p *policy, r *request) (params []runtime.Object, err error) {
	kind, ref := p.Spec.ParamKind, p.binding.Spec.ParamRef
	if kind == nil || ref == nil {
		return []runtime.Object{nil}, nil
	}
	k, err := w.store.Named(schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind))
	if err != nil {
		return nil, err
	}
	for _, obj := range w.store.Table(k).In(k.Key(cmp.Or(ref.Namespace, r.key.Namespace), "").Namespace) {
		if obj.GetName() == ref.Name || ref.Selector != nil && selects(ref.Selector, obj.GetLabels()) {
			params = append(params, obj)
		}
	}
	if params == nil && ptr.Deref(ref.ParameterNotFoundAction, "") == registration.DenyAction {
		return nil, errors.New("failed to configure binding: no params found for policy binding with `Deny` parameterNotFoundAction")
	}
	return params, nil
}

// check returns the policy's denial, or else an error that its failure policy decides on.
func (p *policy) check(r *request, h hook) (denial, failure error) {
	if p.problem != nil {
		return nil, p.problem
	}
	var texts []string
	for _, v := range p.Spec.Validations {
		texts = append(texts, v.Expression, cmp.Or(v.MessageExpression, `""`))
	}
	for _, params := range p.params {
		if met, err := r.meets(h, p.Spec.Variables, params); err != nil {
			return nil, err
		} else if !met {
			continue
		}
		results, err := r.evaluate(h, texts, p.Spec.Variables, params)
		if err != nil {
			return nil, err
		}
		for i, v := range p.Spec.Validations {
			switch verdict, message := results[2*i], results[2*i+1]; {
			case verdict.Error != nil:
				return nil, verdict.Error
			case verdict.EvalResult != types.True:
				said, _ := message.EvalResult.(types.String) // one that fails falls back
				return p.denial(r, cmp.Or(string(said), v.Message, "failed expression: "+strings.TrimSpace(v.Expression)), v.Reason), nil
			}
		}
	}
	return nil, nil
}

func (p *policy) denial(r *request, message string, reason *metav1.StatusReason) error {
	err := apierrors.NewForbidden(r.kind.Resource, r.key.Name, fmt.Errorf("ValidatingAdmissionPolicy '%s' with binding '%s' denied request: %s", p.Name, p.binding.Name, message))
	if err.ErrStatus.Reason = ptr.Deref(reason, metav1.StatusReasonInvalid); err.ErrStatus.Reason == metav1.StatusReasonInvalid {
		err.ErrStatus.Code = http.StatusUnprocessableEntity
	}
	return err
}

// meets follows upstream's matcher: one condition that is false outweighs any that fail.
func (r *request) meets(h hook, variables []registration.Variable, params runtime.Object) (met bool, err error) {
	var texts []string
	for _, condition := range h.MatchConditions {
		texts = append(texts, condition.Expression)
	}
	results, err := r.evaluate(h, texts, variables, params)
	for _, result := range results {
		if result.EvalResult == types.False {
			return false, nil
		}
		err = cmp.Or(err, result.Error)
	}
	return err == nil, err
}

// An expression may be of any type. The name is that of a variable.
type expression struct{ name, text string }

func (e expression) GetName() string        { return e.name }
func (e expression) GetExpression() string  { return e.text }
func (expression) ReturnTypes() []*cel.Type { return []*cel.Type{cel.AnyType, cel.DynType} }

var baseEnvironment = sync.OnceValue(func() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
})

// compiled holds the evaluators of this process, by their texts. Compiling takes longer than many a run.
var compiled sync.Map

func compile(texts []string, variables []registration.Variable) (plugincel.ConditionEvaluator, error) {
	once, _ := compiled.LoadOrStore(fmt.Sprintf("%q %q", texts, variables), sync.OnceValues(func() (plugincel.ConditionEvaluator, error) {
		compiler, err := plugincel.NewCompositedCompiler(baseEnvironment())
		if err != nil {
			return nil, err
		}
		declared := plugincel.OptionalVariableDeclarations{HasParams: true}
		for _, v := range variables {
			compiler.CompileAndStoreVariable(expression{v.Name, v.Expression}, declared, environment.StoredExpressions)
		}
		var all []plugincel.ExpressionAccessor
		for _, text := range texts {
			all = append(all, expression{text: text})
		}
		return compiler.CompileCondition(all, declared, environment.StoredExpressions), nil
	}))
	return once.(func() (plugincel.ConditionEvaluator, error))()
}

func (r *request) evaluate(h hook, texts []string, variables []registration.Variable, params runtime.Object) ([]plugincel.EvaluationResult, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	if strings.Contains(fmt.Sprint(texts, variables), "authorizer.") {
		return nil, store.Unsupported("the authorizer in the expressions of " + h.Name)
	}
	evaluator, err := compile(texts, variables)
	if err != nil {
		return nil, err
	}
	review, err := r.review(h)
	if err != nil {
		return nil, err
	}
	kind, resource := schema.GroupVersionKind(review.Kind), schema.GroupVersionResource(review.Resource)
	attributes, err := admission.NewVersionedAttributes(admission.NewAttributesRecord(review.Object.Object, review.OldObject.Object, kind,
		review.Namespace, review.Name, resource, "", admission.Operation(r.operation), nil, r.dryRun, &user.DefaultInfo{Name: r.user},
	), kind, admission.NewObjectInterfacesFromScheme(sameVersion))
	if err != nil {
		return nil, err
	}
	results, _, err := evaluator.ForInput(context.Background(), attributes, plugincel.CreateAdmissionRequest(attributes, review.Resource, review.Kind),
		plugincel.OptionalVariableBindings{VersionedParams: params}, plugincel.CreateNamespaceObject(r.namespace), celconfig.RuntimeCELCostBudget)
	return results, err
}

// sameVersion is never asked to convert, since the objects are at the version that is wanted.
var sameVersion = runtime.NewScheme()
