# Redis holds only copies, so it needs no volume: the crawling replica fills an empty one again.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agentedge-redis
  labels:
    app.kubernetes.io/name: agentedge-redis
spec:
  replicas: 1
  # Two at once would split the fleet.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: agentedge-redis
  template:
    metadata:
      labels:
        app.kubernetes.io/name: agentedge-redis
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: redis
          image: valkey/valkey:8.1-alpine
          command: [valkey-server]
          args: [--requirepass, $(REDIS_PASSWORD), --save, "", --maxmemory, 768mb]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: agentedge
                  key: redis-password
          ports:
            - name: redis
              containerPort: 6379
          readinessProbe:
            tcpSocket:
              port: redis
            periodSeconds: 2
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: agentedge-redis
spec:
  selector:
    app.kubernetes.io/name: agentedge-redis
  ports:
    - name: redis
      port: 6379
      targetPort: redis
---
# Whoever can write to Redis can write the site's llms.txt.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: agentedge-redis
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: agentedge-redis
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: agentedge
      ports:
        - port: 6379
