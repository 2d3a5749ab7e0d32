resources: [cache.example.com_caches.yaml]
