// An asset's name in OpenLineage. Tools meet at a dataset only if they spell it alike, by its naming conventions.

export interface Dataset {
  namespace: string;
  name: string;
}

/** A table's name has dots between its parts, and its namespace has the port, even if that is the usual one. */
const DATABASE_PORTS = new Map([
  ['postgres', 5432],
  ['mysql', 3306],
  ['mssql', 1433],
  ['oracle', 1521],
  ['redshift', 5439],
  ['trino', 8080],
  ['cassandra', 9042],
  ['hive', 10_000],
  ['snowflake', undefined],
  ['awsathena', undefined],
]);
const SPELLINGS = new Map([
  ['postgresql', 'postgres'],
  ['s3a', 's3'],
  ['gcs', 'gs'],
]);

/** An asset that is not named by a URI is in `namespace`. */
export function datasetOf(asset: string, namespace: string): Dataset {
  const [, given, authority = '', path] = /^([a-z][a-z0-9+.-]*):\/\/([^/]*)\/(.+)$/i.exec(asset) ?? [];
  if (!given || !path) return { namespace, name: asset };
  const scheme = SPELLINGS.get(given.toLowerCase()) ?? given.toLowerCase();
  if (scheme === 'file' && !authority) return { namespace: 'file', name: `/${path}` };
  if (!authority) return { namespace, name: asset };
  if (scheme === 'file' || scheme === 'hdfs') return { namespace: `${scheme}://${authority}`, name: `/${path}` };

  const table = path.split('/').filter(Boolean).join('.');
  if (scheme === 'bigquery') return { namespace: scheme, name: `${authority}.${table}` };
  if (!DATABASE_PORTS.has(scheme)) return { namespace: `${scheme}://${authority}`, name: path };
  const host = authority.slice(authority.lastIndexOf('@') + 1);
  const port = /:\d+$/.test(host) ? undefined : DATABASE_PORTS.get(scheme);
  return { namespace: `${scheme}://${host}${port ? `:${port}` : ''}`, name: table };
}
