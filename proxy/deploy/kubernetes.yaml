# Tightwire as a sidecar of a game server that listens on 127.0.0.1:7777. Put in your own image
# names, then:
#   kubectl create configmap tightwire-plan --from-file=game.plan
#   kubectl apply -f kubernetes.yaml
# The admin port has no authentication, and the Service leaves it out.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: game
spec:
  replicas: 1
  selector:
    matchLabels: {app: game}
  template:
    metadata:
      labels: {app: game}
    spec:
      # Longer than --drain-timeout.
      terminationGracePeriodSeconds: 30
      containers:
        - name: game
          image: your-game-server:1.0
        - name: tightwire
          image: tightwire:0.1.0
          args:
            - serve
            - --plan=/etc/tightwire/game.plan
            - --listen=:7778
            - --upstream=127.0.0.1:7777
            - --admin=0.0.0.0:9477
            - --log-format=json
          ports:
            - {name: compact, containerPort: 7778, protocol: UDP}
            - {name: metrics, containerPort: 9477}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 3
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
          # No CPU limit: throttling would hold up every player's datagrams.
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: plan, mountPath: /etc/tightwire, readOnly: true}
            - {name: state, mountPath: /var/lib/tightwire}
      volumes:
        - name: plan
          configMap: {name: tightwire-plan}
        # Outlives a restart of the container, so that each player keeps their port.
        - name: state
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: game
spec:
  type: LoadBalancer
  # Keeps each player's address, which --max-sessions-per-address counts by.
  externalTrafficPolicy: Local
  sessionAffinity: ClientIP
  selector: {app: game}
  ports:
    - {name: compact, port: 7778, targetPort: compact, protocol: UDP}
