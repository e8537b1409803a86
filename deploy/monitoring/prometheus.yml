# For a shared pool, with Prometheus on its central machine. See docs/monitoring.md.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

# Without an Alertmanager, alerts show only on Prometheus's own page.
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: kuntur  # The alerts and the dashboard go by this name.
    static_configs:
      # One target for each machine. Another machine needs METRICS_INTERFACE.
      - targets: ["127.0.0.1:9622"]
    # If the machines have METRICS_TOKEN_FILE:
    # authorization:
    #   credentials_file: /etc/prometheus/kuntur.token
