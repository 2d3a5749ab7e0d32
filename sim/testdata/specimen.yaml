apiVersion: apps/v1
kind: Deployment
metadata: {name: specimen, namespace: system}
spec:
  selector: {matchLabels: {app: specimen}}
  template:
    metadata: {labels: {app: specimen}}
    spec:
      serviceAccountName: specimen
      containers:
        - {name: proxy, image: "proxy:1", args: [--not-for-the-operator]}
        - name: manager
          image: specimen:1
          command: [/manager]
          args: [-webhooks]
          env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          ports: [{name: hooks, containerPort: 9443}]
          volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]
      volumes: [{name: cert, secret: {secretName: serving}}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: specimen, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: specimen}
rules:
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: ["*"]}
  - {apiGroups: [example.com], resources: [gadgets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: specimen}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: specimen}
subjects: [{kind: ServiceAccount, name: specimen, namespace: system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: own-pod, namespace: system}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: own-pod, namespace: system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: own-pod}
subjects: [{kind: ServiceAccount, name: specimen}]
---
apiVersion: v1
kind: Service
metadata: {name: hooks, namespace: system}
spec: {selector: {app: specimen}, ports: [{port: 443, targetPort: hooks}]}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: own, namespace: system}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving, namespace: system}
spec: {secretName: serving, dnsNames: [hooks.system.svc], issuerRef: {name: own}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: label, annotations: {cert-manager.io/inject-ca-from: system/serving}}
webhooks:
  - name: label.example.com
    clientConfig: {service: {namespace: system, name: hooks, path: /label}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [gadgets], operations: [CREATE]}]
    admissionReviewVersions: [v1]
    sideEffects: None
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: check, annotations: {cert-manager.io/inject-ca-from: system/serving}}
webhooks:
  - name: check.example.com
    clientConfig: {service: {namespace: system, name: hooks, path: /check}}
    rules: [{apiGroups: [example.com], apiVersions: [v2], resources: [gadgets], operations: [CREATE]}]
    admissionReviewVersions: [v1]
    sideEffects: None
