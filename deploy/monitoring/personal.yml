# For a personal pool. Copy this file and alerts.yml into its folder, where the paths below start.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: kuntur  # The alerts and the dashboard go by this name.
    file_sd_configs:
      - files: [metrics.json]
    authorization:
      credentials_file: private/metrics.token
