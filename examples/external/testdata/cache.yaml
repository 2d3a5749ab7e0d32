apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
---
apiVersion: cache.example.com/v1
kind: Cache
metadata:
  name: web
spec:
  replicas: 1
  image: cache:1
