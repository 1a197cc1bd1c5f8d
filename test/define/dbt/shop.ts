// A real dbt project, with a seed, a snapshot, an ephemeral model, a microbatch model, and tests on one and on two models.
import { join } from 'node:path';
import { execa } from 'execa';
import { inVenv } from '../../support/python.js';

export const SHOP = {
  'dbt_project.yml': 'name: shop\nprofile: shop\nflags: { send_anonymous_usage_stats: false }\n',
  'profiles.yml': `shop:
  target: main
  outputs:
    main: { type: duckdb, path: "{{ env_var('SHOP_FILE', 'shop') }}.duckdb", settings: { TimeZone: UTC } }
`,
  'seeds/raw_orders.csv':
    'id,customer,cents,placed\n1,a,100,2024-10-01 05:00:00\n2,b,250,2024-10-01 23:59:59\n3,a,40,2024-10-02 00:00:00\n4,b,7,2024-10-03 12:00:00\n',
  'snapshots/history.yml': `snapshots:
  - name: order_history
    relation: ref('raw_orders')
    config: { unique_key: id, strategy: timestamp, updated_at: placed }
`,
  'models/cleaned.sql':
    "{{ config(materialized='ephemeral', event_time='placed') }} select * from {{ ref('raw_orders') }}\n",
  'models/orders.sql': `{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='placed',
  batch_size='day', begin='2024-10-01', tags=['daily']) }} select * from {{ ref('cleaned') }}\n`,
  // Its dotted name begins with that of `orders`.
  'models/orders/totals.sql': `{{ config(materialized='table') }}
select customer, sum(cents) as cents from {{ ref('orders') }} join {{ ref('order_history') }} using (id, customer, cents) group by 1\n`,
  'models/schema.yml': `models:
  - name: orders
    columns: [{ name: id, data_tests: [unique] }]
`,
  'tests/all_in_history.sql': "select id from {{ ref('orders') }} except select id from {{ ref('order_history') }}\n",
  'tests/large_orders.sql': "select * from {{ ref('orders') }} where cents > {{ var('most', 1000) }}\n",
  'tests/any_orders.sql': "{{ config(severity='warn') }} select * from {{ ref('orders') }} where id = 1\n",
};

export const shopIn = (folder: string) =>
  Object.fromEntries(Object.entries(SHOP).map(([path, text]) => [join(folder, path), text]));

export const runDbt = (cwd: string, args: string[], env = {}) => execa(inVenv('dbt'), args, { cwd, env });

/** The rows of each table, in order. */
export async function tablesIn(file: string) {
  const script = `import duckdb, json, sys
db = duckdb.connect(sys.argv[1], read_only=True)
names = [name for (name,) in db.sql("show tables").fetchall()]
print(json.dumps({name: db.sql(f"select * from {name} order by all").fetchall() for name in names}, default=str))`;
  return JSON.parse((await execa(inVenv('python'), ['-c', script, file])).stdout);
}
