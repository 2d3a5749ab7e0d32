apiVersion: apps/v1
kind: Deployment
metadata: {name: driftsim, namespace: driftsim-system}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: driftsim}
  template:
    metadata:
      labels: {app.kubernetes.io/name: driftsim}
    spec:
      serviceAccountName: driftsim
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: operator
        image: driftsim-operator.invalid/replace-me # an image of yours, with the binary as its entrypoint
        args: ["-probes=[$(POD_IP)]:8081"]
        env:
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        livenessProbe: {httpGet: {path: /healthz, port: 8081}}
        readinessProbe: {httpGet: {path: /readyz, port: 8081}}
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
