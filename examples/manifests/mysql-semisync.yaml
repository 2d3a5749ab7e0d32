apiVersion: apps.kubeblocks.io/v1alpha1
kind: Cluster
metadata:
  name: ledger
  namespace: default
spec:
  terminationPolicy: WipeOut
  clusterDefinitionRef: mysql
  clusterVersionRef: mysql-8.4.2
  componentSpecs:
  - name: mysql
    componentDefRef: mysql
    replicas: 3
    resources:
      requests:
        cpu: "1"
        memory: 2Gi
      limits:
        cpu: "1"
        memory: 2Gi
    volumeClaimTemplates:
    - name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 20Gi
