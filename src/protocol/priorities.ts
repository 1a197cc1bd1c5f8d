/**
 * Who goes first when a queue has a backlog, on a server that has priorities. Runs that have begun are finished before
 * more are started, so few are open at once. A tick starts nothing that its keeper would not.
 */
export const PRIORITIES = {
  /** Temporal's default. Activities and children inherit their workflow's. */
  usual: { priorityKey: 3 },
  keeper: { priorityKey: 4 },
  tick: { priorityKey: 5 },
} as const;
