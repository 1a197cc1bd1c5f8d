import { BackfillDialog } from '../actions/backfill.js';
import { ApproveDialog } from '../actions/decisions.js';
import { Dialog, Opener } from '../actions/dialog.js';
import { AcceptDialog } from '../actions/mark.js';
import { RepairDialog } from '../actions/repair.js';
import { RerunDatesDialog } from '../actions/rerun-dates.js';
import { useSnapshot } from '../data/api.js';
import { dagPath, runPath, withQuery } from '../data/paths.js';
import { own } from '../data/states.js';
import type { Zone } from '../data/time.js';
import type { AttentionAction, RunReport } from '../data/types.js';
import { Notice } from '../parts/status.js';

const LABELS: Record<AttentionAction['type'], string> = {
  rerun: 'Rerun',
  repair: 'Repair',
  backfill: 'Backfill',
  approve: 'Approve',
  resume: 'Resume',
  accept: 'Accept',
};

interface RemedyProps {
  action: AttentionAction;
  zone: Zone;
}

/** The button for what ends an item. It names the DAG if that is not the item's own. */
export function Remedy({ action, zone, dagId }: RemedyProps & { dagId?: string }) {
  const label = LABELS[action.type] + (action.dagId === dagId ? '' : ` ${action.dagId}`);
  return (
    <>
      <Opener label={<span className="clipped">{label}</span>}>
        {(close) => <RemedyDialog action={action} zone={zone} onClose={close} />}
      </Opener>
      {action.type === 'approve' && (
        <Opener label="Reject">{(close) => <Decide action={action} verb="Reject" onClose={close} />}</Opener>
      )}
    </>
  );
}

function RemedyDialog({ action, zone, onClose }: RemedyProps & { onClose: () => void }) {
  const { type, dagId, from = '', to = '' } = action;
  const props = { dagId, zone, dates: { from, to }, onClose };
  if (type === 'rerun') return <RerunDatesDialog {...props} onlyFailed />;
  if (type === 'repair') return <RepairDialog {...props} />;
  if (type === 'backfill') return <BackfillDialog {...props} />;
  if (type === 'accept') return <AcceptDialog {...props} />;
  if (type === 'approve') return <Decide action={action} verb="Approve" onClose={onClose} />;
  return (
    <Dialog
      title={`Resume ${dagId}`}
      confirm="Resume"
      act={(send) => send(`${dagPath(dagId)}/resume`)}
      onClose={onClose}
    >
      <p>Its scheduled and asset runs start again.</p>
    </Dialog>
  );
}

/** An item does not say which asking it is, so the run is read for the question that is then answered. */
function Decide({ action, verb, onClose }: { action: AttentionAction; verb: string; onClose: () => void }) {
  const { dagId, from: logicalDate = '', task = '' } = action;
  const { data: run, error } = useSnapshot<RunReport>(withQuery(runPath({ dagId, logicalDate }), { detail: 'brief' }));
  const report = run && own(run.tasks, task);
  if (report) return <ApproveDialog run={run} task={task} report={report} verb={verb} onClose={onClose} />;
  if (!run && !error) return null;
  return (
    <Dialog title={`${verb} ${task}`} confirm={verb} ready={false} act={async () => {}} onClose={onClose}>
      <Notice tone="warning">{error?.message ?? `The run no longer has ${task}.`}</Notice>
    </Dialog>
  );
}
