export interface GraphTask {
  id: string;
  parents: string[];
}

export interface Part {
  /** The kind and the name: a task and a group may have the same name. */
  id: string;
  kind: 'task' | 'folded' | 'group';
  name: string;
  /** The id of the open group that it lies in. */
  inside?: string;
  /** The tasks that it stands for; none for an open group. */
  tasks: string[];
}

/** `a.b.c` lies in the groups `a` and `a.b`. */
export function groupsOf(taskId: string): string[] {
  const names = taskId.split('.').slice(0, -1);
  return names.map((_, index) => names.slice(0, index + 1).join('.'));
}

/** What is drawn when some groups are folded, each into one node that takes over its tasks' edges. */
export function foldTasks(tasks: GraphTask[], isFolded: (group: string) => boolean) {
  const parts = new Map<string, Part>();
  const add = (kind: Part['kind'], name: string, inside?: string): Part => {
    const id = `${kind}:${name}`;
    if (!parts.has(id)) parts.set(id, { id, kind, name, inside, tasks: [] });
    return parts.get(id)!;
  };
  const place = (taskId: string): Part => {
    let inside: string | undefined;
    for (const group of groupsOf(taskId)) {
      if (isFolded(group)) return add('folded', group, inside);
      inside = add('group', group, inside).id;
    }
    return add('task', taskId, inside);
  };

  const drawnAs = new Map<string, string>();
  for (const { id } of tasks) {
    const part = place(id);
    part.tasks.push(id);
    drawnAs.set(id, part.id);
  }

  const links = new Map<string, { source: string; target: string }>();
  for (const { id, parents } of tasks) {
    const target = drawnAs.get(id)!;
    for (const source of parents.map((parent) => drawnAs.get(parent))) {
      if (source && source !== target) links.set(`${source} ${target}`, { source, target });
    }
  }
  return { parts: [...parts.values()], links: [...links.values()], drawnAs };
}
