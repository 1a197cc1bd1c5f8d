import { findProject } from '../base/project.js';
import { openStore } from '../store/open.js';
import type { ClientOptions } from '../protocol/client-options.js';

/** For commands that take a PATH: the project and its store are those of that path, wherever the command is typed. */
export function optionsAt(path: string, { address, namespace, profile, project, store }: ClientOptions) {
  const found = findProject(path);
  return {
    address,
    namespace,
    profile,
    project: project ?? found.name,
    store: openStore(store, found.root).location,
  } satisfies ClientOptions;
}
