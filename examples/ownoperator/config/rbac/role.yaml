apiVersion: v1
kind: ServiceAccount
metadata:
  name: controller-manager
  namespace: system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager
rules:
  - {apiGroups: [cache.example.com], resources: [caches], verbs: [get, list, watch]}
  - {apiGroups: [cache.example.com], resources: [caches/status, caches/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, create, update]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch, create, update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: manager}
subjects:
  - {kind: ServiceAccount, name: controller-manager, namespace: system}
