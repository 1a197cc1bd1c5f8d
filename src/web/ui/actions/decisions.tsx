import { Ban, Check, Flag, X } from 'lucide-react';
import { useState } from 'react';
import { post } from '../data/api.js';
import { dagPath, runPath, taskPath } from '../data/paths.js';
import { isOpen, plural } from '../data/states.js';
import type { Author, BackfillReport, RunSummary, TaskReport, TaskState } from '../data/types.js';
import { LogicalDate } from '../parts/time.js';
import { ChoiceField, Dialog, Opener } from './dialog.js';
import { JsonField, parseField } from './json-field.js';

interface Subject {
  run: RunSummary;
  task?: string;
}

const About = ({ verb, run, task }: Subject & { verb: string }) => (
  <>
    {verb} {task ?? run.dagId} for <LogicalDate time={run.logicalDate} zone={run} />
  </>
);

export const Mark = (props: Subject & { state: TaskState }) => (
  <Opener
    label={
      <>
        <Flag /> {props.task ? 'Mark task' : 'Mark'}
      </>
    }
  >
    {(close) => <MarkDialog {...props} onClose={close} />}
  </Opener>
);

function MarkDialog({ run, task, state, onClose }: Subject & { state: TaskState; onClose: () => void }) {
  const [as, setAs] = useState<'success' | 'failed'>(state === 'success' ? 'failed' : 'success');
  const [text, setText] = useState('');
  const takesOutput = task !== undefined && as === 'success';
  const mark = async (author: Author) => {
    const output = takesOutput ? parseField(text, 'The output is not JSON') : undefined;
    await post(`${dagPath(run.dagId)}/mark`, {
      dates: run.logicalDate,
      rerun: run.rerun,
      tasks: task && [task],
      as,
      output,
      ...author,
    });
  };
  return (
    <Dialog title={<About verb="Mark" run={run} task={task} />} confirm={`Mark as ${as}`} act={mark} onClose={onClose}>
      <ChoiceField label="As" choices={{ success: 'Success', failed: 'Failed' }} value={as} onChange={setAs} />
      {takesOutput && (
        <JsonField label="Its output, as JSON, if a task reads it" rows={3} value={text} onChange={setText} />
      )}
      <p className="muted">The {task ? 'task' : 'run'} gets this state without running.</p>
    </Dialog>
  );
}

/** `report` is what the approver has read, and so what they answer. */
type Question = Required<Subject> & { report: TaskReport };

export function Approve({ offered, ...question }: Question & { offered: boolean }) {
  return (['Approve', 'Reject'] as const).map((verb) => {
    const reject = verb === 'Reject';
    return (
      <Opener
        key={verb}
        offered={offered}
        primary={!reject}
        label={
          <>
            {reject ? <X /> : <Check />} {verb}
          </>
        }
      >
        {(close) => <ApproveDialog {...question} verb={verb} onClose={close} />}
      </Opener>
    );
  });
}

function ApproveDialog({ run, task, report, verb, onClose }: Question & { verb: string; onClose: () => void }) {
  const reject = verb === 'Reject';
  return (
    <Dialog
      title={<About verb={verb} run={run} task={task} />}
      confirm={verb}
      danger={reject}
      act={(author) =>
        post(`${taskPath(run, task)}/approve`, { reject, attempt: report.attempts, rerun: run.rerun, ...author })
      }
      onClose={onClose}
    >
      {report.message && <p className="written">{report.message}</p>}
      <p className="muted">{reject ? 'The task fails.' : 'The task succeeds, and the run goes on.'}</p>
    </Dialog>
  );
}

const cancelLabel = (
  <>
    <Ban /> Cancel
  </>
);

export const CancelRun = ({ run }: Subject) => (
  <Opener offered={isOpen(run.state)} label={cancelLabel}>
    {(close) => (
      <Dialog
        danger
        title={<About verb="Cancel" run={run} />}
        confirm="Cancel the run"
        act={(author) => post(`${runPath(run)}/cancel`, { rerun: run.rerun, ...author })}
        onClose={close}
      >
        <p>Its running tasks are stopped, and no others start except teardowns.</p>
      </Dialog>
    )}
  </Opener>
);

export const CancelBackfill = ({ backfill: { dagId, id, state, queued, running } }: { backfill: BackfillReport }) => (
  <Opener offered={state === 'running'} label={cancelLabel}>
    {(close) => (
      <Dialog
        danger
        title={`Cancel backfill ${id} of ${dagId}`}
        confirm="Cancel the backfill"
        act={(author) => post(`${dagPath(dagId)}/backfills/${encodeURIComponent(id)}/cancel`, author)}
        onClose={close}
      >
        <p>
          This cancels {plural(running, 'run')} in progress and {plural(queued, 'queued run')}. Finished runs are kept.
        </p>
      </Dialog>
    )}
  </Opener>
);
