apiVersion: v1
kind: Namespace
metadata: {name: driftsim-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: driftsim, namespace: driftsim-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: driftsim}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: driftsim}
subjects:
- {kind: ServiceAccount, name: driftsim, namespace: driftsim-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: driftsim, namespace: driftsim-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: driftsim}
subjects:
- {kind: ServiceAccount, name: driftsim, namespace: driftsim-system}
