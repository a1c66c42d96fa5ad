# Prometheus alert rules for "tightwire serve", whose --admin ports a job named "tightwire" scrapes.
# The thresholds are starting points: tune them to your game.
groups:
  - name: tightwire
    rules:
      - alert: TightwireDown
        expr: up{job="tightwire"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer on its admin port."

      - alert: TightwireRefusingPlayers
        expr: rate(tightwire_drops_total{reason=~"session_limit|address_limit|handshake_rate|no_socket"}[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses new sessions: {{ $labels.reason }}."

      - alert: TightwireNearSessionLimit
        expr: tightwire_sessions / tightwire_sessions_limit > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds over 90% of --max-sessions."

      - alert: TightwireReloadFailed
        expr: tightwire_last_reload_failed == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its new config or plan; its log has the cause."

      - alert: TightwireDroppingTraffic
        expr: rate(tightwire_drops_total{reason=~"send_failed|receive_overflow|memory_limit|too_large|undecodable|opening_queue_full"}[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} drops players' traffic: {{ $labels.reason }}."

      - alert: TightwirePacketLoss
        expr: |
          (rate(tightwire_packets_skipped_total[5m]) - rate(tightwire_packets_reordered_total[5m]))
            / sum without (direction) (rate(tightwire_packets_total{direction="to_server"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the packets from players to {{ $labels.instance }} are lost."

      - alert: TightwireFieldEscaping
        expr: |
          rate(tightwire_escapes_total[10m])
            / ignoring (field) group_left sum without (direction) (rate(tightwire_datagrams_total[10m])) > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.field }} often misses its rule on {{ $labels.instance }}; compile a new plan."

      - alert: TightwireRawDatagrams
        expr: |
          rate(tightwire_raw_datagrams_total[10m])
            / sum without (direction) (rate(tightwire_datagrams_total[10m])) > 0.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Over 20% of the datagrams on {{ $labels.instance }} travel raw; the plan may be stale."
