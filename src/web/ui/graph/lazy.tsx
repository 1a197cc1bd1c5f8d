// The graph libraries are half of the bundle, and most pages draw no graph.
import type { ComponentProps } from 'react';
import { useCode } from '../parts/code.js';
import { Loading } from '../parts/status.js';
import type System from './system-graph.js';
import type Tasks from './task-graph.js';

/** A page that is going to draw it calls this, so that the code loads while the data does. */
export const useTaskGraph = (wanted = true) => useCode('tasks', () => import('./task-graph.js'), wanted);

export function TaskGraph(props: ComponentProps<typeof Tasks>) {
  const Graph = useTaskGraph();
  return Graph ? <Graph {...props} /> : <Loading what="the graph" />;
}

export const useSystemGraph = () => useCode('system', () => import('./system-graph.js'));

export function SystemGraph(props: ComponentProps<typeof System>) {
  const Graph = useSystemGraph();
  return Graph ? <Graph {...props} /> : <Loading what="the graph" />;
}
