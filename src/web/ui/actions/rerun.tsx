import { RotateCw } from 'lucide-react';
import { useState } from 'react';
import { post, usePreview } from '../data/api.js';
import { dagPath } from '../data/paths.js';
import { plural } from '../data/states.js';
import type { RerunReport, RunSummary } from '../data/types.js';
import { LogicalDate } from '../parts/time.js';
import { CheckField, Dialog, Opener } from './dialog.js';
import { Preview } from './preview.js';

interface RerunProps {
  run: RunSummary;
  /** With none, the run. */
  task?: string;
  /** The task is mapped and some of its items failed, or the run has failed tasks. */
  failures?: string[];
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

function RerunDialog({ run, task, failures = [], onClose }: RerunProps & { onClose: () => void }) {
  const [failed, setFailed] = useState(failures.length > 0);
  const [downstream, setDownstream] = useState(true);
  const [upstream, setUpstream] = useState(false);

  const path = `${dagPath(run.dagId)}/rerun`;
  const chosen = task ? { tasks: failed ? failures : [task] } : failed && { failed };
  const body = { dates: run.logicalDate, rerun: run.rerun, ...(chosen && { ...chosen, only: !downstream, upstream }) };
  const preview = usePreview<RerunReport>(path, body);

  return (
    <Dialog
      title={
        <>
          Rerun {task ?? run.dagId} for <LogicalDate time={run.logicalDate} zone={run} />
        </>
      }
      confirm="Rerun"
      ready={!preview.error && Boolean(preview.data?.runs.length)}
      act={(author) => post(path, { ...body, ...author })}
      onClose={onClose}
    >
      {failures.length > 0 && (
        <CheckField label={`Only the ${task ? 'items' : 'tasks'} that failed`} value={failed} onChange={setFailed} />
      )}
      {chosen && <CheckField label="With everything downstream" value={downstream} onChange={setDownstream} />}
      {chosen && <CheckField label="With everything upstream" value={upstream} onChange={setUpstream} />}
      <Preview answer={preview}>
        {({ runs }) => {
          const tasks = runs.flatMap((redone) => redone.tasks);
          return { summary: `${plural(tasks.length, 'task')} will be redone.`, total: tasks.length, entries: tasks };
        }}
      </Preview>
      <p className="muted">It uses the latest deploy, and keeps the params and all other results.</p>
    </Dialog>
  );
}
