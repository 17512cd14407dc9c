# A scheduler, two workers and one run, with TLS between them and no published port.
#   DATA=/path/to/recordings RESULTS=/path/to/results docker compose run --build --rm driver
#   DATA=/path/to/recordings RESULTS=/path/to/results docker compose down
name: timearrow

x-timearrow: &timearrow
  image: timearrow
  pull_policy: never
  init: true
  environment: {DASK_CONFIG: /etc/timearrow/dask.yaml}
  volumes:
    - tls:/tls:ro
    - ${DATA:?set DATA to the folder of inputs}:/data:ro
    - ${RESULTS:?set RESULTS to a folder that user 1000 may write to}:/results

services:
  key:
    image: timearrow
    build: {context: ../.., dockerfile: deploy/docker/Dockerfile}
    command: [make-key.sh, /tls]
    volumes: ["tls:/tls"]

  scheduler:
    <<: *timearrow
    command: [dask, scheduler, --host, "tls://scheduler:8786",
              --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    depends_on:
      key: {condition: service_completed_successfully}

  worker:
    <<: *timearrow
    command: [dask, worker, "tls://scheduler:8786", --nthreads, "1", --memory-limit, 2GiB,
              --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    deploy: {replicas: 2}
    depends_on: [scheduler]

  driver:
    <<: *timearrow
    command: [timearrow, run, /data, --out, /results, --window, "500",
              --scheduler, "tls://scheduler:8786"]
    depends_on: [worker]

volumes:
  tls:
