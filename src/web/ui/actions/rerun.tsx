import { RotateCw } from 'lucide-react';
import { useState } from 'react';
import { usePreview, useSnapshot } from '../data/api.js';
import { dagPath, taskPath, withQuery } from '../data/paths.js';
import { formatCount, plural } from '../data/states.js';
import type { RerunReport, RunSummary, TaskPage } from '../data/types.js';
import { Notice } from '../parts/status.js';
import { LogicalDate } from '../parts/time.js';
import { CheckField, Dialog, Opener } from './dialog.js';
import { Readers } from './downstream.js';
import { Preview } from './preview.js';
import { Unserved } from './unserved.js';

/** The most items that the API lists at once. */
const MOST_FAILED_ITEMS = 1000;

interface RerunProps {
  run: RunSummary;
  /** With none, the run. */
  task?: string;
  /** How many of the task's items failed, or of the run's tasks failed or were cancelled. */
  failures?: number;
}

export const Rerun = ({ primary, ...props }: RerunProps & { primary: boolean }) => (
  <Opener
    primary={primary}
    label={
      <>
        <RotateCw /> {props.task ? 'Rerun task' : 'Rerun'}
      </>
    }
  >
    {(close) => <RerunDialog {...props} onClose={close} />}
  </Opener>
);

function RerunDialog({ run, task, failures = 0, onClose }: RerunProps & { onClose: () => void }) {
  const tooMany = task !== undefined && failures > MOST_FAILED_ITEMS;
  const canNarrow = failures > 0 && !tooMany;
  const [failed, setFailed] = useState(canNarrow);
  const [downstream, setDownstream] = useState(true);
  const [upstream, setUpstream] = useState(false);
  const items = useSnapshot<TaskPage>(
    task && canNarrow ? withQuery(taskPath(run, task), { state: 'failed', limit: MOST_FAILED_ITEMS }) : undefined,
  );

  const path = `${dagPath(run.dagId)}/rerun`;
  const tasks = failed ? items.data?.items?.map(({ key }) => `${task}[${key}]`) : [task];
  const chosen = task ? { tasks } : failed && { failed };
  const body = { dates: run.logicalDate, rerun: run.rerun, ...(chosen && { ...chosen, only: !downstream, upstream }) };
  // With no names, the request would be for the whole run.
  const isKnown = !task || Boolean(tasks?.length);
  const preview = usePreview<RerunReport>(path, isKnown ? body : undefined);

  return (
    <Dialog
      title={
        <>
          Rerun {task ?? run.dagId} for <LogicalDate time={run.logicalDate} zone={run} />
        </>
      }
      confirm="Rerun"
      ready={isKnown && !preview.error && Boolean(preview.data?.runs.length)}
      act={(send) => send(path, body)}
      onClose={onClose}
    >
      {canNarrow && (
        <CheckField
          label={task ? 'Only the items that failed' : 'Only the tasks that failed or were cancelled'}
          value={failed}
          onChange={setFailed}
        />
      )}
      {tooMany && (
        <Notice tone="warning">
          This redoes every item. To redo only the {formatCount(failures)} that failed, close the task and rerun the
          run.
        </Notice>
      )}
      {chosen && <CheckField label="With everything downstream" value={downstream} onChange={setDownstream} />}
      {chosen && <CheckField label="With everything upstream" value={upstream} onChange={setUpstream} />}
      <Preview
        answer={isKnown ? preview : { error: items.error }}
        idle={tasks?.length === 0 && 'No item is failed now.'}
      >
        {({ runs }: RerunReport) => {
          const blocked = new Set(runs.flatMap(({ blocked = [] }) => blocked.map((one) => one.task)));
          const entries = runs.flatMap((redone) => redone.tasks).filter((name) => !blocked.has(name));
          return { summary: `${plural(entries.length, 'task')} will be redone.`, total: entries.length, entries };
        }}
      </Preview>
      <Blocked blocked={preview.data?.runs[0]?.blocked} />
      <Readers of={preview.data} />
      <Unserved dagId={run.dagId} />
      <p className="muted">It uses the latest deploy, and keeps the params and all other results.</p>
    </Dialog>
  );
}

const BLOCKED_SHOWN = 3;

const Blocked = ({ blocked = [] }: Pick<RerunReport['runs'][number], 'blocked'>) =>
  blocked.length > 0 && (
    <Notice tone="warning">
      {blocked.slice(0, BLOCKED_SHOWN).map(({ task, reason }) => (
        <p key={task}>
          {task} will still not run, because {reason}.
        </p>
      ))}
      {blocked.length > BLOCKED_SHOWN && <p>Nor will {formatCount(blocked.length - BLOCKED_SHOWN)} more.</p>}
    </Notice>
  );
