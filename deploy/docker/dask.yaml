# Dask's settings for a cluster of containers. Whoever can talk to a scheduler can run code on its
# workers, so every connection must present the key in /tls.
distributed:
  comm:
    require-encryption: true
    tls:
      ca-file: /tls/tls.crt
      scheduler: &key {cert: /tls/tls.crt, key: /tls/tls.key}
      worker: *key
      client: *key
  worker:
    # Workers hold no results to spill, so one that paused for memory would never resume.
    memory: {target: false, spill: false, pause: false}
