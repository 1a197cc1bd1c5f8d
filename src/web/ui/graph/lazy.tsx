// The graph libraries are half of the bundle, and most pages draw no graph.
import { useQuery } from '@tanstack/react-query';
import type { ComponentProps } from 'react';
import { Loading } from '../parts/status.js';
import type System from './system-graph.js';
import type Tasks from './task-graph.js';

/** React's own `lazy` would keep its fallback up for 300 ms, however soon the code came. */
function useCode<Component>(name: string, load: () => Promise<{ default: Component }>, enabled = true) {
  const queryFn = async () => (await load()).default;
  // A failed load stays in the cache, and must not break the views that draw no graph.
  return useQuery({ queryKey: ['code', name], queryFn, enabled, staleTime: 'static', throwOnError: enabled }).data;
}

/** A page that is going to draw it calls this, so that the code loads while the data does. */
export const useTaskGraph = (wanted = true) => useCode('tasks', () => import('./task-graph.js'), wanted);

export function TaskGraph(props: ComponentProps<typeof Tasks>) {
  const Graph = useTaskGraph();
  return Graph ? <Graph {...props} /> : <Loading what="the graph" />;
}

export function SystemGraph(props: ComponentProps<typeof System>) {
  const Graph = useCode('system', () => import('./system-graph.js'));
  return Graph ? <Graph {...props} /> : <Loading what="the graph" />;
}
