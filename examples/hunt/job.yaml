# A campaign on eight pods. Each prints its share as one line of its log:
#
#   kubectl logs -l job-name=driftsim-hunt --tail=-1 | go run ./examples/hunt -merge -
apiVersion: batch/v1
kind: Job
metadata:
  name: driftsim-hunt
spec:
  completionMode: Indexed
  completions: 8 # as in -shard
  parallelism: 8
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      # A finding would only be found again. The other shards go on.
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2, 3]}
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hunt
          image: driftsim-hunt # built from the Dockerfile beside this file, and pushed where your nodes can pull it
          args: [-json, -runs=200000, -shard=8, -out=/plans]
          resources:
            # Go takes the number of workers from the CPU limit.
            limits: {cpu: "2", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: plans, mountPath: /plans}]
      volumes: [{name: plans, emptyDir: {}}]
