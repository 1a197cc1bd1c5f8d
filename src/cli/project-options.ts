import { findProject } from '../base/project.js';
import { openStore } from '../store/open.js';
import type { ClientOptions } from '../protocol/client-options.js';
import type { Author } from '../protocol/history.js';

/** For commands that take a PATH: the project and its store are those of that path, wherever the command is typed. */
export function optionsAt(path: string, { project, store, ...rest }: ClientOptions & Author) {
  const { address, namespace, profile, by, note } = rest;
  const found = findProject(path);
  return {
    address,
    namespace,
    profile,
    by,
    note,
    project: project ?? found.name,
    store: openStore(store, found.root).location,
  } satisfies ClientOptions & Author;
}
