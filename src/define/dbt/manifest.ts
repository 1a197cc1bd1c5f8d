// What we read of dbt's manifest.json.
import { TempodagError } from '../../base/errors.js';

export interface DbtNode {
  unique_id: string;
  resource_type: string;
  name: string;
  package_name: string;
  fqn: string[];
  /** From its package's folder. */
  original_file_path: string;
  /** The YAML file that describes it, as `package://path`. */
  patch_path?: string | null;
  checksum?: { name: string; checksum: string };
  tags?: string[];
  version?: string | number | null;
  source_name?: string;
  config?: Record<string, unknown>;
  depends_on?: { nodes?: string[] };
}

export interface Manifest {
  metadata: { project_name: string };
  nodes: Record<string, DbtNode>;
  sources?: Record<string, DbtNode>;
  macros?: Record<string, Pick<DbtNode, 'original_file_path'>>;
  functions?: Record<string, DbtNode>;
  unit_tests?: Record<string, DbtNode>;
}

export const refuse = (message: string) => new TempodagError('bad_input', message);

export const isTest = ({ resource_type: type }: DbtNode): boolean => type === 'test' || type === 'unit_test';

/** Whether dbt makes something of it in the warehouse. An ephemeral model is only pasted into those that read it. */
export const isBuilt = ({ resource_type: type, config }: DbtNode): boolean =>
  ['model', 'seed', 'snapshot', 'function'].includes(type) && config?.materialized !== 'ephemeral';

export const nameOf = ({ name, version }: DbtNode): string => (version == null ? name : `${name}_v${version}`);

/** dbt writes paths with the separator of the system that it ran on. */
export const withSlashes = (path: string): string => path.replaceAll('\\', '/');
