import { Component, type ReactNode, useEffect } from 'react';
import { BackfillsPage } from '../across/backfills.js';
import { DeploysPage } from '../across/deploys.js';
import { PoolsPage } from '../across/pools.js';
import { SystemPage } from '../across/system.js';
import { DialogHost } from '../actions/dialog.js';
import { DagPage } from '../dag/dag-page.js';
import { InfoContext, PACE, useApi } from '../data/api.js';
import { useSegments } from '../data/location.js';
import type { Info } from '../data/types.js';
import { Overview } from '../overview/overview.js';
import { Empty } from '../parts/status.js';
import { RunPage } from '../run/run-page.js';
import { SignIn } from './sign-in.js';
import { TopBar } from './top-bar.js';

export function App() {
  const info = useApi<Info>('/info', { pace: PACE.slow });
  const segments = useSegments();
  useSlashToSearch();
  if (info.error?.code === 'unauthorized') return <SignIn again={info.data !== undefined} />;

  return (
    <InfoContext value={info.data}>
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <TopBar section={segments[0] ?? 'dags'} />
      <main id="main" tabIndex={-1}>
        <Guarded key={segments.slice(0, 4).join('/')}>
          <DialogHost>{pageAt(segments)}</DialogHost>
        </Guarded>
      </main>
    </InfoContext>
  );
}

function pageAt([section = 'dags', dagId, view, date, tasks, task]: string[]): ReactNode {
  if (section === 'graph') return <SystemPage />;
  if (section === 'pools') return <PoolsPage />;
  if (section === 'deploys') return <DeploysPage />;
  if (section === 'backfills') return <BackfillsPage />;
  if (section === 'dags' && !dagId) return <Overview />;
  if (section === 'dags' && dagId && !date) return <DagPage dagId={dagId} view={view} />;
  if (section === 'dags' && dagId && date && view === 'runs') {
    return <RunPage dagId={dagId} date={date} task={tasks === 'tasks' ? task : undefined} />;
  }
  return (
    <Empty title="There is no such page">
      <a href="/">See all DAGs</a>
    </Empty>
  );
}

function useSlashToSearch(): void {
  useEffect(() => {
    const focusSearch = (event: KeyboardEvent) => {
      if (event.key !== '/' || (event.target as Element).closest('input, textarea, select')) return;
      const box = document.querySelector<HTMLElement>('input[type=search]');
      if (box) event.preventDefault();
      box?.focus();
    };
    addEventListener('keydown', focusSearch);
    return () => removeEventListener('keydown', focusSearch);
  }, []);
}

/** A page that throws leaves the navigation standing. */
class Guarded extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};
  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    const { error } = this.state;
    return error ? <Empty title="This page broke. Try reloading it.">{error.message}</Empty> : this.props.children;
  }
}
