package validate

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestDockerfile(t *testing.T) {
	tree := must(parser.Parse(bytes.NewReader(must(os.ReadFile("../Dockerfile")))))
	lint := linter.New(&linter.Config{Warn: func(rule, _, _, message string, _ []parser.Range) { t.Errorf("%s: %s", rule, message) }})
	stages, _, err := instructions.Parse(tree.AST, lint)
	if err != nil || len(tree.Warnings) > 0 {
		t.Fatal(err, tree.Warnings)
	}
	goVersion := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindSubmatch(must(os.ReadFile("../../../go.mod")))[1]
	if want := "golang:" + string(goVersion); stages[0].BaseName != want {
		t.Errorf("it builds with %s, and go.mod wants %s", stages[0].BaseName, want)
	}
	// Kubernetes can hold an image to runAsNonRoot only if its user is a number.
	if !slices.ContainsFunc(stages[len(stages)-1].Commands, func(command instructions.Command) bool {
		user, ok := command.(*instructions.UserCommand)
		return ok && regexp.MustCompile(`^[1-9]\d*:`).MatchString(user.User)
	}) {
		t.Error("the image has no numeric user other than root")
	}
}

func TestManifests(t *testing.T) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(apps.AddToScheme, core.AddToScheme, policy.AddToScheme)
	must(0, builder.AddToScheme(scheme))
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()

	var pod core.PodTemplateSpec
	selects := func(selector map[string]string) {
		if len(selector) == 0 || !labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels)) {
			t.Errorf("%v does not select the pods", selector)
		}
	}
	hasPort := func(name string) {
		if !slices.ContainsFunc(pod.Spec.Containers[0].Ports, func(port core.ContainerPort) bool { return port.Name == name }) {
			t.Errorf("the container has no port %s", name)
		}
	}
	for document := range strings.SplitSeq(string(must(os.ReadFile("../kubernetes.yaml"))), "\n---\n") {
		switch object := must(runtime.Decode(decoder, []byte(document))).(type) {
		case *apps.StatefulSet:
			pod = object.Spec.Template
			selects(object.Spec.Selector.MatchLabels)
			container := pod.Spec.Containers[0]
			for _, probe := range []*core.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
				hasPort(probe.HTTPGet.Port.String())
			}
		case *core.Service:
			selects(object.Spec.Selector)
			for _, port := range object.Spec.Ports {
				hasPort(port.TargetPort.String())
			}
		case *policy.PodDisruptionBudget:
			selects(object.Spec.Selector.MatchLabels)
		}
	}
}
