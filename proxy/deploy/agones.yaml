# An Agones fleet whose game servers listen on 127.0.0.1:7777, each behind a Tightwire sidecar. The
# port that Agones allocates leads to the sidecar. Put in your own image names, then:
#   kubectl create configmap tightwire-plan --from-file=game.plan
#   kubectl apply -f agones.yaml
# The game still makes the Agones SDK's Ready and Health calls. It should call Ready only once
# http://127.0.0.1:9477/readyz answers 200.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: game
spec:
  replicas: 2
  template:
    spec:
      container: game
      ports:
        - name: default
          portPolicy: Dynamic
          container: tightwire
          containerPort: 7778
          protocol: UDP
      template:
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
