// Finds a dbt project's manifest, and makes sure that it describes the files as they are now.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { parse } from 'yaml';
import { readText } from '../../base/text-file.js';
import { type DbtNode, type Manifest, refuse, withSlashes } from './manifest.js';

const SOURCE_PATHS = {
  model: 'models',
  seed: 'seeds',
  snapshot: 'snapshots',
  test: 'tests',
  macro: 'macros',
  function: 'functions',
};
/** dbt's checksum of these is that of their whole file. */
const ONE_TO_A_FILE = ['model', 'seed'];

export interface DbtProject {
  manifest: Manifest;
  /** Globs of its source files, from its folder. */
  globs: string[];
}

/** dbt hashes some kinds of file as they are, and others without the white space at their ends. */
function checksumsOf(path: string): string[] {
  const text = readFileSync(path, 'utf8');
  return [text.replace(/^[ \t\r\n]+|(?<![ \t\r\n])[ \t\r\n]+$/g, ''), text].map((one) =>
    createHash('sha256').update(one).digest('hex'),
  );
}

/** A fresh checkout gives every file a new time, so contents decide wherever dbt has recorded them. */
function findChange(folder: string, target: string, { manifest, globs }: DbtProject): string | undefined {
  const checksums = new Map<string, string>();
  const files = new Set(globSync(globs, { cwd: folder }));
  for (const node of Object.values(manifest.nodes)) {
    if (node.package_name !== manifest.metadata.project_name) continue;
    const path = withSlashes(node.original_file_path);
    if (!files.has(path) && !existsSync(join(folder, path))) return `${path} is gone`;
    if (ONE_TO_A_FILE.includes(node.resource_type) && node.checksum?.name === 'sha256') {
      checksums.set(path, node.checksum.checksum);
    }
  }

  const madeAt = statSync(join(target, 'manifest.json')).mtimeMs;
  // The manifest has no checksum of YAML files or macros, but the file that dbt writes beside it does.
  const parseFile = join(target, 'partial_parse.msgpack');
  let parsed: Set<string> | undefined;
  const wasParsed = (checksum: string) =>
    (parsed ??= new Set(
      existsSync(parseFile) ? readFileSync(parseFile, 'latin1').match(/[0-9a-f]{64}(?![0-9a-f])/g) : [],
    )).has(checksum);
  const listed = new Set(
    [manifest.nodes, manifest.macros ?? {}].flatMap((all) =>
      Object.values<Pick<DbtNode, 'original_file_path'>>(all).map((one) => withSlashes(one.original_file_path)),
    ),
  );
  // A file that was moved or unpacked here keeps its old time.
  const canTell = existsSync(parseFile) && !existsSync(join(folder, '.dbtignore'));
  const mayBeNew = (file: string) => canTell && file.endsWith('.sql') && !listed.has(file);
  for (const file of files) {
    const [path, known] = [join(folder, file), checksums.get(file)];
    if (statSync(path).mtimeMs <= madeAt && known === undefined && !mayBeNew(file)) continue;
    if (!checksumsOf(path).some((one) => (known ? one === known : wasParsed(one)))) return `${file} has changed`;
  }
  return undefined;
}

function readJson(path: string, fix: string): Manifest {
  try {
    const manifest = JSON.parse(readFileSync(path, 'utf8')) as Manifest;
    if (manifest.nodes && manifest.metadata) return manifest;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') throw refuse(`There is no ${path}. ${fix}`);
  }
  throw refuse(`${path} is not a whole manifest. ${fix}`);
}

/** `flags` are those that `dbt parse` needs. */
export function readProject(folder: string, flags: string[]): DbtProject {
  const file = join(folder, 'dbt_project.yml');
  if (!existsSync(file)) throw refuse(`There is no ${file}. Give \`project\` the dbt project's folder.`);
  // Jinja in a plain value is not YAML, and only these settings matter here.
  const settings = parse(readText(file), { logLevel: 'silent' }) as Record<
    string,
    string[] | string | undefined
  > | null;
  const target = resolve(folder, process.env.DBT_TARGET_PATH || String(settings?.['target-path'] ?? 'target'));
  const paths = Object.entries(SOURCE_PATHS).flatMap(([kind, usual]) => settings?.[`${kind}-paths`] ?? usual);
  const globs = [
    'dbt_project.yml',
    ...paths.map((path) => `${withSlashes(path).replace(/\/$/, '')}/**/*.{sql,py,csv,yml,yaml}`),
  ];

  const fix = `Run \`${['dbt parse', ...flags].join(' ')}\` in ${folder}, and ship its manifest with the DAG.`;
  const project = { manifest: readJson(join(target, 'manifest.json'), fix), globs };
  const change = findChange(folder, target, project);
  if (change) throw refuse(`The dbt manifest is out of date: ${change} since it was made. ${fix}`);
  return project;
}
