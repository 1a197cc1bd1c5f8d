import { expect, test } from 'vitest';
import { datasetOf } from '../../../src/worker/observe/dataset.js';

test.each([
  ['warehouse/orders', 'shop', 'warehouse/orders'],
  ['s3://lake/raw/orders', 's3://lake', 'raw/orders'],
  ['S3A://lake/orders', 's3://lake', 'orders'],
  ['abfss://raw@shop.dfs.core.windows.net/orders', 'abfss://raw@shop.dfs.core.windows.net', 'orders'],
  ['file:///data/orders.csv', 'file', '/data/orders.csv'],
  ['file://nas/data/orders.csv', 'file://nas', '/data/orders.csv'],
  ['postgres://db:6432/shop/public/orders', 'postgres://db:6432', 'shop.public.orders'],
  ['postgresql://reader@db/shop.public.orders', 'postgres://db:5432', 'shop.public.orders'],
  ['snowflake://acme-eu/shop/public/orders', 'snowflake://acme-eu', 'shop.public.orders'],
  ['bigquery://acme/shop/orders', 'bigquery', 'acme.shop.orders'],
])('%s is the dataset %s %s', (asset, namespace, name) => {
  expect(datasetOf(asset, 'shop')).toEqual({ namespace, name });
});
