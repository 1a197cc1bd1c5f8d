import { once } from 'node:events';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { watch } from 'chokidar';
import { isDynamicPattern } from 'tinyglobby';
import { findProject } from '../../base/project.js';
import { matchFiles } from '../../define/load/dag-files.js';
import { MODULE } from '../../define/load/files.js';
import type { Loaded } from '../../define/load/load.js';
import { warn } from '../output.js';

const UNWATCHED = /[\\/](node_modules|\.[^\\/]+)([\\/]|$)/;

/** Tells of each change to a file that could change what is loaded from a path. */
export class ProjectWatcher {
  private readonly path: string;
  private readonly root: string;
  private readonly watcher = watch([], { ignoreInitial: true, ignored: (file) => this.ignores(file) });
  private files = new Set<string>();
  /** Those in which a new file may matter. */
  private readonly folders = new Set<string>();
  private globs: string[][] = [];
  private broken = false;

  constructor(
    path: string,
    private readonly onChange: (file: string) => void,
  ) {
    this.path = realpathSync(path);
    this.root = realpathSync(findProject(path).root);
    this.watcher.on('error', (error) => warn(`Edits may go unnoticed: ${(error as Error).message}`));
    this.watcher.on('all', (event, file) => {
      if (this.matters(event, file)) onChange(file);
    });
  }

  async start(loaded: Loaded, since: number): Promise<void> {
    this.watcher.add(this.take(loaded));
    await once(this.watcher, 'ready');
    this.tellOfEdits(loaded.sources, since);
  }

  /** Watches what went into a load that began at `since`. */
  follow(loaded: Loaded, since: number): void {
    const fresh = loaded.sources.filter((file) => !this.files.has(file));
    this.watcher.add(this.take(loaded));
    this.tellOfEdits(fresh, since);
  }

  close(): Promise<void> {
    return this.watcher.close();
  }

  /** Gives the paths to watch. */
  private take({ sources, globs, faults }: Loaded): string[] {
    this.broken = faults.length > 0;
    // A broken file's imports are unknown, so go on watching those that it had.
    this.files = new Set([...sources, ...(this.broken ? this.files : [])]);
    this.globs = globs;
    this.folders.add(this.path);
    for (const glob of globs.flat()) if (!glob.startsWith('!')) this.folders.add(this.baseOf(glob));
    // What a broken file lacks is most likely to be written beside one that is imported.
    if (this.broken) for (const file of sources) if (MODULE.test(file)) this.folders.add(dirname(file));
    return [...this.folders, ...this.files];
  }

  /** They were not watched while the load ran. */
  private tellOfEdits(files: string[], since: number): void {
    for (const file of files) {
      const { ctimeMs = 0 } = statSync(file, { throwIfNoEntry: false }) ?? {};
      if (ctimeMs > since && ctimeMs <= Date.now()) this.onChange(file);
    }
  }

  /** The deepest path that exists, of those that hold all that a glob can match. */
  private baseOf(glob: string): string {
    const names = glob.split('/');
    const firstWild = names.findIndex((name) => name !== '' && isDynamicPattern(name));
    let base = join(this.root, ...(firstWild < 0 ? names : names.slice(0, firstWild)));
    while (!existsSync(base)) base = dirname(base);
    return base;
  }

  private ignores(file: string): boolean {
    if (this.files.has(file) || this.folders.has(file)) return false;
    const within = [...this.folders].filter((folder) => file.startsWith(folder + sep));
    return within.length > 0 && within.every((folder) => UNWATCHED.test(file.slice(folder.length)));
  }

  /** Tasks may write data beside the DAG files, but a new file may be the import that a broken one lacks. */
  private matters(event: string, file: string): boolean {
    if (this.files.has(file) || (MODULE.test(file) && file.startsWith(this.path + sep))) return true;
    if (event !== 'add') return false;
    if (this.broken && (MODULE.test(file) || file.endsWith('.json'))) return true;
    return this.globs.some((globs) => matchFiles(this.root, globs).some((name) => resolve(this.root, name) === file));
  }
}
