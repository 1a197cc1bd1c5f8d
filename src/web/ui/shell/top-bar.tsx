import { Eye, LogOut, Moon, Sun } from 'lucide-react';
import { useLayoutEffect } from 'react';
import { type Answer, request, useAction, useApi, useInfo } from '../data/api.js';
import { usePreference } from '../data/preferences.js';
import { plural } from '../data/states.js';
import type { Health } from '../data/types.js';
import logo from '../logo.svg';
import { Notice } from '../parts/status.js';
import { Message } from '../parts/message.js';

const SECTIONS = [
  { id: 'dags', name: 'DAGs', href: '/' },
  { id: 'graph', name: 'Dependencies', href: '/graph' },
  { id: 'backfills', name: 'Backfills', href: '/backfills' },
  { id: 'pools', name: 'Pools', href: '/pools' },
  { id: 'deploys', name: 'Deploys', href: '/deploys' },
];

export function TopBar({ section }: { section: string }) {
  const info = useInfo();
  const health = useApi<Health>('/health');

  return (
    <header>
      <div className="top-bar">
        <a className="brand" href="/">
          <img src={logo} alt="" /> tempodag
        </a>
        <nav aria-label="Sections">
          {SECTIONS.map(({ id, name, href }) => (
            <a key={id} href={href} aria-current={id === section ? 'page' : undefined}>
              {name}
            </a>
          ))}
        </nav>
        {info?.readOnly && (
          <span className="tag">
            <Eye /> Read-only
          </span>
        )}
        {info && (
          <span className="muted context" title={`Namespace ${info.namespace} at ${info.address}`}>
            {info.project} · {info.namespace}
            {health.data && !health.error && ` · ${plural(health.data.workers, 'worker')}`}
          </span>
        )}
        <ZoneSwitch />
        <ThemeSwitch />
        {info?.hasToken && !info.userHeader && <SignOut />}
      </div>
      <Banner health={health} />
    </header>
  );
}

function Banner({ health: { data, error } }: { health: Answer<Health> }) {
  const project = useInfo()?.project;
  if (error) {
    const cause = error.code === 'offline' ? 'Is `tempodag dev` or `tempodag ui` still running?' : error.message;
    return (
      <Notice tone="danger">
        <strong>{error.code === 'offline' ? 'The UI’s server' : 'Temporal'} does not answer.</strong> What you see may
        be out of date, and returns by itself. <Message text={cause} />
      </Notice>
    );
  }
  if (data?.workers !== 0) return null;
  return (
    <Notice tone="warning">
      <strong>No worker is running{project && ` for ${project}`}.</strong> Nothing starts or moves on until one does.
      Start it with <code>tempodag worker</code>.
    </Notice>
  );
}

function ZoneSwitch() {
  const [zone, choose] = usePreference('zone');
  return (
    <div className="segments" role="group" aria-label="Show times in">
      <button aria-pressed={zone !== 'utc'} onClick={() => choose('dag')}>
        DAG time
      </button>
      <button aria-pressed={zone === 'utc'} onClick={() => choose('utc')}>
        UTC
      </button>
    </div>
  );
}

function ThemeSwitch() {
  const [theme, choose] = usePreference('theme');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  const dark = theme ? theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  const other = dark ? 'light' : 'dark';
  return (
    <button className="quiet" aria-label={`Use the ${other} theme`} onClick={() => choose(other)}>
      {dark ? <Sun /> : <Moon />}
    </button>
  );
}

function SignOut() {
  // Loading the page anew drops all that it has read.
  const signOut = useAction(() => request('/session', { method: 'DELETE' }).then(() => location.reload()));
  return (
    <button className="quiet" onClick={() => signOut.mutate()}>
      <LogOut /> Sign out
    </button>
  );
}
