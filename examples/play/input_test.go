package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
)

const savedPlan = "../plans/stale-backend.plan.yaml"

func playing(args ...string) (code int, output string) {
	var out strings.Builder
	code = cli.Run("play", usage, play, args, &out, &out)
	return code, out.String()
}

func playingFrom(t *testing.T, input string, args ...string) (code int, output string) {
	file, err := os.Open(fileOf(t, input))
	if err != nil {
		t.Fatal(err)
	}
	stdin := os.Stdin
	os.Stdin = file
	defer func() { os.Stdin, _ = stdin, file.Close() }()
	return playing(args...)
}

func textOf(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// folder writes pairs of a name and a text.
func folder(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func fileOf(t *testing.T, text string) string {
	return filepath.Join(folder(t, "a.yaml", text), "a.yaml")
}

func playsAs(t *testing.T, want, form string, args ...string) {
	t.Helper()
	if code, got := playing(args...); code != cli.Held || got != want {
		t.Errorf("%s: exit code %d\n%s", form, code, cmp.Diff(want, got))
	}
}

func TestEveryFormPlaysTheSame(t *testing.T) {
	for _, clean := range []string{textOf(t, cluster) + "---\n" + textOf(t, rebuild), textOf(t, savedPlan)} {
		_, want := playing(fileOf(t, clean))
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		var asJSON []string
		for document := range strings.SplitSeq(clean, "---\n") {
			data, _ := yaml.YAMLToJSON([]byte(document))
			asJSON = append(asJSON, string(data))
		}
		for form, text := range map[string]string{
			"CRLF and a byte-order mark":   "\ufeff" + crlf,
			"a byte-order mark on each":    "\ufeff" + strings.ReplaceAll(clean, "---\n", "---\n\ufeff"),
			"UTF-16":                       utf16,
			"comments and empty documents": "---\n# nothing\n---\n" + strings.ReplaceAll(clean, "\n", " # a\n") + "---\n",
			"JSON":                         strings.Join(asJSON, "\n---\n"),
			"anchors":                      strings.Replace(strings.Replace(clean, "8Gi", "&m 8Gi", 1), "memory: 8Gi", "<<: {memory: *m}", 1),
		} {
			playsAs(t, want, form, fileOf(t, text))
		}
		if code, got := playingFrom(t, utf16, "-"); code != cli.Held || got != want {
			t.Errorf("standard input: exit code %d\n%s", code, cmp.Diff(want, got))
		}
	}
}

func TestFolderPlaysInTheOrderOfItsNames(t *testing.T) {
	_, want := playing(cluster, inPlace, rebuild)
	playsAs(t, want, "a folder", folder(t,
		"2.json", textOf(t, rebuild), "1 it's\n.YML", textOf(t, inPlace), "cluster.yaml", textOf(t, cluster),
		"empty.yaml", "", "secret.yaml", "{apiVersion: v1, kind: Secret}", "README.md", "not: [yaml", "._cluster.yaml", "\x00"))
}

func TestAnyNamespaceAndStorageClass(t *testing.T) {
	_, want := playing(cluster, rebuild)
	request := fileOf(t, strings.Replace(textOf(t, rebuild), "namespace: default", "", 1))
	for _, name := range []string{"kube-system", "2024-07-01", strings.Repeat("n", 63)} {
		text := strings.NewReplacer("namespace: default", "namespace: "+name, "storageClassName:", "storageClassName: "+name).Replace(textOf(t, cluster))
		playsAs(t, strings.ReplaceAll(want, ".default.svc", "."+name+".svc"), name, fileOf(t, text), request)
	}
}

func TestNodesAreMadeUpForAPlacement(t *testing.T) {
	for _, policy := range []string{
		"{nodeSelector: {disk: fast, topology.kubernetes.io/zone: eu-1a}}",
		`{affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [
        {key: pool, operator: In, values: [a, b]}, {key: fast, operator: Exists}, {key: cores, operator: Gt, values: ["8"]}]}]}}}}`,
	} {
		placed := edited(t, cluster, "    replicas: 2", "    schedulingPolicy: "+policy+"\n    replicas: 2")
		if code, got := playing(placed, rebuild); code != cli.Held || succeeded(got) != 1 || strings.Contains(got, "large nodes") {
			t.Errorf("%s: exit code %d\n%s", policy, code, got)
		}
	}
}

func TestRefusalsOfInput(t *testing.T) {
	both := textOf(t, cluster) + "---\n" + textOf(t, rebuild)
	with := func(old, replacement string) string { return fileOf(t, strings.Replace(both, old, replacement, 1)) }
	for want, path := range map[string]string{
		"a.yaml: larger than the limit of 2 MiB":                          fileOf(t, both+strings.Repeat("\n", 2<<20)),
		"a.yaml: document 2: componentName: the Cluster has no":           with("componentName: be", "componentName: cn"),
		"a.yaml: document 3: kind: a second Cluster":                      fileOf(t, both+"---\n"+both),
		"a.yaml: document 1: metadata.name: Invalid value":                with("name: sales", `name: "a'; DROP\n"`),
		"a.yaml: document 1: metadata.namespace: Invalid value":           with("namespace: default", "namespace: ../a"),
		"document 1: spec.componentSpecs[0].name: Invalid value":          with("name: be", "name: a` b"),
		"a.yaml: resource: the plan starts from a A, which is":            fileOf(t, "{driftsimPlan: 1, resource: {apiVersion: a/v1, kind: A, metadata: {name: a}}}"),
		"a.yaml: driftsimPlan: this release reads formats up to 2, not 3": fileOf(t, "driftsimPlan: 3"),
		"no document of kind Cluster":                                     folder(t),
	} {
		if code, got := playing(path); code != cli.BadInput || !strings.Contains(got, want) {
			t.Errorf("exit code %d and %s, want %s", code, got, want)
		}
	}
}

func TestAThousandPodsAreAllowed(t *testing.T) {
	in, err := cli.Load([]string{edited(t, cluster, "replicas: 2", "replicas: 1000")})
	if err != nil || in.Cluster.Spec.Components[0].Replicas != 1000 {
		t.Fatal(in, err)
	}
}

func TestAFindingFromStandardInputReplaysWithoutIt(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	_, first := playingFrom(t, textOf(t, savedPlan), "-flaw", "stale-backend", "-")
	_, args, _ := strings.Cut(first, "/examples/play ")
	if code, again := playing(strings.Fields(args)...); code != cli.Found || again != first {
		t.Errorf("exit code %d\n%s", code, cmp.Diff(first, again))
	}
}

func TestReplayCommandKeepsAPathWhole(t *testing.T) {
	for path, want := range map[string]string{"a b/it's \"$(echo c)\" `d`;\n*.yaml": "", "-seed=2/a.yaml": "./"} {
		_, command, _ := strings.Cut(cli.Replay(flaws.Flaw{})(path), "/examples/play")
		if got, err := exec.Command("sh", "-c", "printf '<%s>'"+command).Output(); err != nil || string(got) != "<"+want+path+">" {
			t.Errorf("%s: got %s and %v", command, got, err)
		}
	}
}
