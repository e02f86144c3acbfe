# Workers for backlogs on Temporal. Set the image, the server and the model, and create the secret:
#
#   kubectl create secret generic jeden-worker --from-literal=OPENAI_API_KEY=… --from-literal=TEMPORAL_API_KEY=… \
#     --from-file=git-credentials --from-file=signing_key
apiVersion: apps/v1
kind: Deployment
metadata:
  name: jeden-worker
spec:
  replicas: 4
  selector:
    matchLabels:
      app.kubernetes.io/name: jeden-worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: jeden-worker
    spec:
      automountServiceAccountToken: false
      # On SIGTERM a worker pushes its unfinished work, for another to go on with.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: registry.example.com/your-project/jeden-worker:0.1.0
          # With this profile the sandbox is Landlock, so the node needs Linux 6.2.
          args: [--jobs, "2", --allow-write, --allow-command, --require-sandbox]
          env:
            - name: TEMPORAL_ADDRESS
              value: temporal.example.com:7233
            - name: TEMPORAL_API_KEY
              valueFrom:
                secretKeyRef: { name: jeden-worker, key: TEMPORAL_API_KEY, optional: true }
            - name: OPENAI_API_KEY
              valueFrom:
                secretKeyRef: { name: jeden-worker, key: OPENAI_API_KEY }
            - name: JEDEN_MODEL
              value: your-model
            - name: JEDEN_SIGNING_KEY
              value: /run/jeden/signing_key
            - name: GIT_CONFIG_COUNT
              value: "1"
            - name: GIT_CONFIG_KEY_0
              value: credential.helper
            - name: GIT_CONFIG_VALUE_0
              value: '!f() { test "$1" != get || git credential-store --file /run/jeden/git-credentials get; }; f'
          resources:
            requests: { cpu: "2", memory: 4Gi, ephemeral-storage: 20Gi }
            limits: { memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: home, mountPath: /home/jeden }
            - { name: tmp, mountPath: /tmp }
            - { name: keys, mountPath: /run/jeden, readOnly: true }
      volumes:
        - name: home
          emptyDir: {}
        - name: tmp
          emptyDir: {}
        - name: keys
          secret:
            secretName: jeden-worker
            items:
              - { key: git-credentials, path: git-credentials }
              - { key: signing_key, path: signing_key }
