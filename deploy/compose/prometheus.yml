global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alert rules and the dashboard expect this job name.
  - job_name: agentedge
    authorization:
      credentials_file: /run/secrets/admin_token
    static_configs:
      - targets: [agentedge:9480]
