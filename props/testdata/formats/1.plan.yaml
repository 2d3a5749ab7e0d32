driftsimPlan: 1
seed: 7
steps:
  - scale-out be 2 force next=5s
  - kill fe[leader]
  - idle 1m30s
  - crash be[1]
  - write
  - scale-in be 1
  - scale-to fe 3
  - offline fe[1]
  - online fe[0]
  - rebuild be[0]
  - rebuild-in-place be[1]
  - resize fe 500m 2Gi
  - restart be
  - stop *
  - start *
  - request {"type":"Restart","preconditionDeadlineSeconds":30,"components":[{"name":"fe"}]} next=0s
  - switchover fe[1]
  - expand be 5
  - oom be[0]
  - fail-pod be[1]
  - hang fe[0] 10s
  - drop-dns fe[1] 10s
  - bad-image be[0] 1m
  - fail-mount be[0] 1m
  - stick-volume be[1] held
  - stop-node be[0] 2m
  - cordon fe[0] held
  - drain fe[1] 1h
  - crash-operator 2
  - lose-reply 1
  - conflict 3
  - stop-operator 30s
  - freeze-cache Pod 1m
  - rewind-cache 20s
  - delete Halt
cluster:
  metadata:
    name: db
    namespace: demo
  spec:
    components:
    - definition: starrocks-ce-fe
      name: fe
      replicas: 2
      version: 3.3.0
      volumes:
      - name: data
        size: 20Gi
        storageClass: fast
    - env:
      - name: TZ
        value: UTC
      name: be
      nodeSelector:
        kubernetes.io/os: linux
      offlineInstances:
      - db-be-1
      replicas: 2
      resources:
        limits:
          cpu: "1"
        requests:
          memory: 1Gi
      tolerations:
      - key: data
        operator: Exists
      volumes:
      - name: data
        size: 20Gi
    definition: starrocks-ce
    terminationPolicy: Delete
    topology: shared-nothing
