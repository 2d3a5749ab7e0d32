apiVersion: cache.example.com/v1
kind: Cache
metadata:
  name: web
spec:
  replicas: 3
  image: cache:1
