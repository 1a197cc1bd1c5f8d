shopflow:
  target: local
  outputs:
    local:
      type: duckdb
      path: "{{ env_var('SHOPFLOW_DATA', '.') }}/shopflow.duckdb"
      settings:
        TimeZone: UTC
