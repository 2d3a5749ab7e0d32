package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/driftsim/driftsim/engines"
)

// To move the leader of StarRocks, and to kill a deposed MySQL primary.
// +kubebuilder:rbac:groups="",resources=pods/exec,verbs=get;create

// podExec does what kubectl exec does.
func podExec(config *rest.Config) engines.Exec {
	return func(ctx context.Context, namespace, pod, container string, command ...string) (string, error) {
		core, err := corev1client.NewForConfig(config)
		if err != nil {
			return "", err
		}
		options := &corev1.PodExecOptions{Container: container, Command: command, Stdout: true, Stderr: true}
		url := core.RESTClient().Get().Namespace(namespace).Resource("pods").Name(pod).SubResource("exec").VersionedParams(options, clientgoscheme.ParameterCodec).URL()
		executor, err := remotecommand.NewWebSocketExecutor(config, http.MethodGet, url.String())
		if err != nil {
			return "", err
		}
		var stdout, stderr strings.Builder
		switch err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr}); {
		case ctx.Err() != nil: // the streams may still be writing
			return "", ctx.Err()
		case err != nil:
			return stdout.String(), fmt.Errorf("%w: %s", err, stderr.String())
		}
		return stdout.String(), nil
	}
}
