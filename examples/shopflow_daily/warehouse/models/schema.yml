sources:
  - name: shop
    tables:
      - name: orders
        config:
          event_time: ordered_at
          meta:
            external_location: "read_csv('{{ env_var('SHOPFLOW_DATA', '.') }}/orders/*.csv')"

models:
  - name: orders
    columns:
      - name: id
        data_tests: [unique, not_null]
  - name: merchant_sales
    columns:
      - name: merchant
        data_tests:
          - relationships:
              arguments: { to: ref('merchants'), field: merchant }
