global:
  scrape_interval: 15s

scrape_configs:
  - job_name: pqdns
    static_configs:
      - targets: ["web:8053"]
