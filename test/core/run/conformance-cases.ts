import { readFileSync } from 'node:fs';

export const cases = readFileSync(new URL('../../conformance/runs.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

/** A case's tasks, parents first. `whens` names the branches that must choose the task. */
export function tasksOf({ tasks }) {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const liesBelow = (id, chosen) => byId.get(id).after.some((up) => chosen.includes(up) || liesBelow(up, chosen));
  const ordered = new Set();
  const visit = (task) => {
    if (ordered.has(task)) return;
    for (const id of task.after) visit(byId.get(id));
    ordered.add(task);
  };
  tasks.forEach(visit);
  return [...ordered].map((task) => {
    const whens = task.after.filter((id) => byId.get(id).does.branch && !liesBelow(task.id, byId.get(id).does.branch));
    return { ...task, whens };
  });
}

/** The tasks whose state is not one that the case allows. */
export const mismatches = ({ states }, actual) =>
  Object.entries(states)
    .filter(([id, allowed]) => ![allowed].flat().includes(actual[id]))
    .map(([id, allowed]) => `${id} is ${actual[id]}, not ${allowed}`);
