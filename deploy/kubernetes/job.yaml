# One run on the Dask operator, from and to S3. The operator removes the cluster when it ends.
# It needs the secrets timearrow-tls and timearrow-storage: see docs/deploy/kubernetes.md.
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: timearrow
spec:
  job:
    spec:
      <<: &pod
        automountServiceAccountToken: false
        securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
        volumes:
          - name: tls
            secret: {secretName: timearrow-tls, defaultMode: 0440}
      # Status 1 also means "an input is unreadable", which no restart would mend.
      restartPolicy: Never
      containers:
        - <<: &container
            image: timearrow:0.3.0
            env: [&config {name: DASK_CONFIG, value: /etc/timearrow/dask.yaml}]
            envFrom: [{secretRef: {name: timearrow-storage}}]
            volumeMounts: [{name: tls, mountPath: /tls, readOnly: true}]
            securityContext: {allowPrivilegeEscalation: false}
            resources:
              requests: {cpu: "1", memory: 2Gi}
              limits: {memory: 2Gi}
          name: driver
          args: [timearrow, run, "s3://my-bucket/recordings", --out, "s3://my-bucket/results",
                 --window, 4s, --scheduler, "tls://timearrow-scheduler:8786"]
          env:
            - *config
            # The scheduler's pod may be waiting for a node.
            - {name: DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT, value: 600s}
  cluster:
    spec:
      worker:
        replicas: 4
        spec:
          <<: *pod
          containers:
            - <<: *container
              name: worker
              # Without --memory-limit, Dask would take one core's share of the pod's memory.
              args: [dask, worker, "tls://timearrow-scheduler:8786", --name, $(DASK_WORKER_NAME),
                     --nthreads, "1", --memory-limit, 2GiB,
                     --no-dashboard, --dashboard-address, "127.0.0.1:0"]
      scheduler:
        spec:
          <<: *pod
          containers:
            - <<: *container
              name: scheduler
              args: [dask, scheduler, --host, "tls://$(POD_IP):8786",
                     --no-dashboard, --dashboard-address, "127.0.0.1:0"]
              env: [*config, {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
              ports: [{name: tcp-comm, containerPort: 8786}]
              readinessProbe: {tcpSocket: {port: tcp-comm}}
        service:
          type: ClusterIP
          selector: {dask.org/cluster-name: timearrow, dask.org/component: scheduler}
          ports: [{name: tcp-comm, port: 8786, targetPort: tcp-comm}]
