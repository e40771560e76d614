# Runs ebprof on each node, and serves /metrics and /debug/pprof on port 9464 of its pod.
# docs/install.md says how to build the image, and how far this file was tested.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ebprof
  labels:
    app.kubernetes.io/name: ebprof
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: ebprof
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ebprof
    spec:
      hostPID: true # To see the processes of other pods.
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: ebprof
          image: ebprof # Give it the name under which you pushed it.
          imagePullPolicy: IfNotPresent
          args:
            # Name your own program and functions. A node that does not run it waits for it.
            # Or sample the whole node with --all and --sample, and see the capabilities below.
            - --comm=redis-server
            - --functions=*Command
            - --by=cgroup
            - --budget=2
            - --interval=0
            # The pages have no login, and show what runs on the node: admit only your scraper.
            - --listen=0.0.0.0:9464
          ports:
            - name: metrics
              containerPort: 9464
          readinessProbe:
            tcpSocket:
              port: metrics
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
            limits:
              memory: 1Gi # The BPF maps count too.
          securityContext:
            runAsUser: 0 # Kubernetes gives capabilities to no other user.
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            appArmorProfile:
              type: Unconfined # The usual profile forbids reading processes that have another.
            capabilities:
              drop: [ALL]
              # Add SYS_ADMIN on a kernel without uprobe_multi links, such as Linux 6.1.
              # To sample, add SYSLOG, and SYS_ADMIN if kernel.perf_event_paranoid is above 2.
              add:
                - BPF # Load the programs.
                - PERFMON # Attach them.
                - SYS_PTRACE # Read the mappings of other users' processes.
                - DAC_READ_SEARCH # Read their files.
                - CHECKPOINT_RESTORE # Open mapped files that were deleted or replaced.
