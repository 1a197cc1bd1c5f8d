import { Wrench } from 'lucide-react';
import { Opener } from './dialog.js';
import { type DatesProps, RedoDialog } from './rerun-dates.js';

/** With no `dates`, all of the DAG's stale runs. */
type RepairProps = Pick<DatesProps, 'dagId' | 'zone'> & Partial<Pick<DatesProps, 'dates'>>;

export const RepairDialog = (props: RepairProps & { onClose: () => void }) => (
  <RedoDialog {...props} verb="Repair" options={{ stale: true }}>
    <p className="muted">In each stale run, this redoes what read the changed data, and all below it.</p>
  </RedoDialog>
);

export const Repair = ({ label = 'Repair', ...props }: RepairProps & { label?: string }) => (
  <Opener
    label={
      <>
        <Wrench /> {label}
      </>
    }
  >
    {(close) => <RepairDialog {...props} onClose={close} />}
  </Opener>
);
