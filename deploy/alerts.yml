# Prometheus alert rules for Neighbourcast trackers. They assume that the scrape job is named
# `neighbourcast`. `promtool test rules alerts.test.yml` tests them.
groups:
  - name: neighbourcast
    rules:
      - alert: TrackerDown
        expr: up{job="neighbourcast"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The tracker does not answer.
      # A tracker exits when a shard fails, and is restarted sooner than a scrape could see either.
      - alert: TrackerRestarted
        expr: changes(neighbourcast_start_time_seconds[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The tracker has restarted. If nobody meant it to, its log gives the cause.
      - alert: ShardsUnlinked
        expr: neighbourcast_unlinked_shards > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A shard cannot reach others of its cluster. Check the ports, --cluster-ip and the secrets.
      - alert: EtcdDown
        expr: neighbourcast_etcd_up == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The tracker cannot use etcd. Its log gives the cause.
      - alert: StoreDown
        expr: neighbourcast_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Objects cannot be stored, so requests about them fail.
      - alert: ShardFull
        expr: sum without (reason) (increase(neighbourcast_refusals_by_reason_total{reason="full"}[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: A shard has turned players away for being full.
      - alert: ManyRefusals
        expr: sum without (shard) (rate(neighbourcast_refusals_by_reason_total{reason=~"secret|ticket"}[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Many joins are refused. A secret or an issuer's key may have been withdrawn too soon.
      - alert: ManyExpulsions
        expr: sum without (shard) (increase(neighbourcast_removals_total{reason=~"expelled|too_fast"}[10m])) > 10
        labels: {severity: warning}
        annotations:
          summary: Many peers are being removed for breaking a limit. Either they cheat, or the limit is too tight.
