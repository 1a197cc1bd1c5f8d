import { Ban, Check, X } from 'lucide-react';
import { dagPath, runPath, taskPath } from '../data/paths.js';
import { formatCount, isOpen, plural } from '../data/states.js';
import type { BackfillReport, RunSummary, TaskReport } from '../data/types.js';
import { LogicalDate } from '../parts/time.js';
import { Dialog, Opener } from './dialog.js';

interface Subject {
  run: RunSummary;
  task?: string;
}

const About = ({ verb, run, task }: Subject & { verb: string }) => (
  <>
    {verb} {task ?? run.dagId} for <LogicalDate time={run.logicalDate} zone={run} />
  </>
);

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

export function ApproveDialog({ run, task, report, verb, onClose }: Question & { verb: string; onClose: () => void }) {
  const reject = verb === 'Reject';
  return (
    <Dialog
      title={<About verb={verb} run={run} task={task} />}
      confirm={verb}
      danger={reject}
      act={(send) => send(`${taskPath(run, task)}/approve`, { reject, attempt: report.attempts, rerun: run.rerun })}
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
  <Opener offered={isOpen(run.state) && !run.cancelling} label={cancelLabel}>
    {(close) => (
      <Dialog
        danger
        title={<About verb="Cancel" run={run} />}
        confirm="Cancel the run"
        act={(send) => send(`${runPath(run)}/cancel`, { rerun: run.rerun })}
        onClose={close}
      >
        <p>Its running tasks are stopped, and no others start except teardowns.</p>
      </Dialog>
    )}
  </Opener>
);

export const CancelBackfill = ({
  backfill: { dagId, id, state, queued, running, shared, rerun, intervalsPerRun },
}: {
  backfill: BackfillReport;
}) => (
  <Opener offered={state === 'running'} label={cancelLabel}>
    {(close) => (
      <Dialog
        danger
        title={`Cancel ${rerun ? 'rerun' : 'backfill'} ${id} of ${dagId}`}
        confirm={rerun ? 'Cancel the rerun' : 'Cancel the backfill'}
        act={(send) => send(`${dagPath(dagId)}/backfills/${encodeURIComponent(id)}/cancel`)}
        onClose={close}
      >
        <p>
          This cancels {plural(running - (shared?.running ?? 0), intervalsPerRun ? 'interval' : 'run')} in progress and{' '}
          {formatCount(queued - (shared?.queued ?? 0))} queued. Finished runs are kept.
        </p>
        {shared && (
          <p>{formatCount(shared.running + shared.queued)} more will go on, for another backfill or request.</p>
        )}
      </Dialog>
    )}
  </Opener>
);
