apiVersion: apps.kubeblocks.io/v1alpha1
kind: Cluster
metadata:
  name: reports
  namespace: default
spec:
  terminationPolicy: Delete
  componentSpecs:
  - name: be
    componentDef: starrocks-be
    replicas: 3
    resources:
      requests:
        cpu: 3000m
        memory: 8Gi
      limits:
        cpu: 3000m
        memory: 8Gi
    volumeClaimTemplates:
    - name: data
      spec:
        storageClassName:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 20Gi
  - name: fe
    componentDef: starrocks-fe-sn
    replicas: 3
    resources:
      requests:
        cpu: 3000m
        memory: 8Gi
      limits:
        cpu: 3000m
        memory: 8Gi
    volumeClaimTemplates:
    - name: data
      spec:
        storageClassName:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 20Gi
