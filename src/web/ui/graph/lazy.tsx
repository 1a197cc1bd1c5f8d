import { type ComponentProps, lazy, Suspense } from 'react';
import { Loading } from '../parts/status.js';

// The graph libraries are half of the bundle, and most pages draw no graph.
const Tasks = lazy(() => import('./task-graph.js'));
const System = lazy(() => import('./system-graph.js'));

export const TaskGraph = (props: ComponentProps<typeof Tasks>) => (
  <Suspense fallback={<Loading what="the graph" />}>
    <Tasks {...props} />
  </Suspense>
);

export const SystemGraph = (props: ComponentProps<typeof System>) => (
  <Suspense fallback={<Loading what="the graph" />}>
    <System {...props} />
  </Suspense>
);
