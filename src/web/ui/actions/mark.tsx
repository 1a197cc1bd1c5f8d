import { Flag } from 'lucide-react';
import { useState } from 'react';
import { usePreview } from '../data/api.js';
import { dagPath } from '../data/paths.js';
import { isOpen, plural } from '../data/states.js';
import type { MarkReport, RunSummary, TaskState } from '../data/types.js';
import { useSettled } from '../parts/settled.js';
import { Notice } from '../parts/status.js';
import { DateSpan, LogicalDate } from '../parts/time.js';
import { ChoiceField, Dialog, Opener } from './dialog.js';
import { JsonField, parseField } from './json-field.js';
import { Preview } from './preview.js';
import type { DatesProps } from './rerun-dates.js';

interface MarkProps {
  run: RunSummary;
  /** With none, the run. */
  task?: string;
  state: TaskState;
}

export const Mark = (props: MarkProps) => (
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

const NOT_JSON = 'The output is not JSON';

function MarkDialog({ run, task, state, onClose }: MarkProps & { onClose: () => void }) {
  const [as, setAs] = useState<'success' | 'failed'>(state === 'success' ? 'failed' : 'success');
  const [text, setText] = useState('');
  const takesOutput = task !== undefined && as === 'success';
  const path = `${dagPath(run.dagId)}/mark`;
  const bodyWith = (output: string) => ({
    dates: run.logicalDate,
    rerun: run.rerun,
    tasks: task && [task],
    as,
    output: takesOutput ? parseField(output, NOT_JSON) : undefined,
  });
  const { body, slip } = attempt(bodyWith, useSettled(text));
  const preview = usePreview<MarkReport>(path, body);
  const stops = task ? state === 'running' : (preview.data?.stops ?? Number(isOpen(state))) > 0;
  const withoutInput = preview.data?.withoutInput ?? [];

  return (
    <Dialog
      title={
        <>
          Mark {task ?? run.dagId} for <LogicalDate time={run.logicalDate} zone={run} />
        </>
      }
      confirm={`Mark as ${as}`}
      // A preview that fails does not stand in the way: a task can be marked as failed with no worker to ask.
      ready={Boolean(slip ?? preview.data ?? preview.error)}
      act={async (send) => send(path, bodyWith(text))}
      onClose={onClose}
    >
      <ChoiceField label="As" choices={{ success: 'Success', failed: 'Failed' }} value={as} onChange={setAs} />
      {takesOutput && (
        <JsonField label="Its output, as JSON, if a task reads it" rows={3} value={text} onChange={setText} />
      )}
      <Preview answer={slip ? { error: slip } : preview}>
        {({ followers }: MarkReport) => ({
          summary: task
            ? `The task gets this state without running. ${plural(followers.length, 'task')} will then run.`
            : 'The run gets this state, and none of its tasks runs.',
          total: followers.length,
          entries: followers,
        })}
      </Preview>
      {withoutInput.length > 0 && (
        <Notice tone="warning">
          With no output here, {withoutInput.join(', ')} will read <code>undefined</code>.
        </Notice>
      )}
      {stops && <Notice tone="warning">This stops the {task ? 'task' : 'run'}, which is still running.</Notice>}
    </Dialog>
  );
}

function attempt(bodyWith: (output: string) => object, output: string): { body?: object; slip?: Error } {
  try {
    return { body: bodyWith(output) };
  } catch (slip) {
    return { slip: slip as Error };
  }
}

/** Marks runs as a success, so that they need nobody any more. */
export function AcceptDialog({ dagId, zone, dates, onClose }: DatesProps) {
  const path = `${dagPath(dagId)}/mark`;
  const body = { dates, as: 'success' };
  const preview = usePreview<MarkReport>(path, body);
  return (
    <Dialog
      title={
        <>
          Accept {dagId} for <DateSpan {...dates} zone={zone} />
        </>
      }
      confirm="Mark as success"
      ready={Boolean(preview.data)}
      act={(send) => send(path, body)}
      onClose={onClose}
    >
      <Preview answer={preview}>
        {({ count, stops }) => ({
          summary: `${plural(count, 'run')} will be marked as a success.${stops ? ` This stops ${stops} still running.` : ''}`,
          total: 0,
          entries: [],
        })}
      </Preview>
    </Dialog>
  );
}
