package store

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestReadsShareOnlyWhenAsked(t *testing.T) {
	k := must(NewKinds(Builtin(), nil).Of(new(corev1.Pod)))
	stored := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}}}
	for _, share := range []bool{false, true} {
		got, list := corev1.Pod{Status: corev1.PodStatus{Reason: "left over"}}, corev1.PodList{}
		k.Read(stored, &got, &share)
		if err := k.ReadList([]client.Object{stored}, &list, &share); err != nil {
			t.Fatal(err)
		}
		for _, pod := range []*corev1.Pod{&got, &list.Items[0]} {
			if !Equal(pod, stored) {
				t.Fatalf("read %v, want %v", pod, stored)
			}
			if shared := &pod.Spec.Containers[0] == &stored.Spec.Containers[0]; shared != share {
				t.Errorf("shared is %v, want %v", shared, share)
			}
		}
	}
	if k.CopyOut(stored, stored); len(stored.Spec.Containers) != 1 {
		t.Error("a copy onto itself emptied the object")
	}
}
