// Messages to services that a plain signal cannot carry, because the receiver may have to be started, and
// those that go to many runs at once.
import { ApplicationFailure, type Client } from '@temporalio/client';
import { type Envelope, REQUEST_SIGNAL } from '../../src/protocol/requests.js';
import type { AssetEvent } from '../../src/protocol/report.js';
import { KEEPER_SIGNALS, RUN_SIGNALS, type RunProgress, type WatchesMessage } from '../../src/protocol/run.js';
import { ifFound } from '../../src/temporal/service.js';
import { announceAsset } from '../../src/temporal/asset.js';
import { signalKeeper } from '../../src/temporal/keeper.js';
import { readSchedule } from '../../src/temporal/schedule.js';
import { isSurelyUnpaused } from '../../src/temporal/scheduler.js';
import {
  type DeploymentMark,
  isMarked,
  type ReleaseDelivery,
  type ScheduleStatus,
} from '../../src/core/keeper/index.js';
import type { CorrectionsMessage } from '../../src/protocol/corrections.js';
import { mapCalls } from '../../src/temporal/map-calls.js';

/** With fewer, the runs that were released first take most of the server's time from the rest. */
const RELEASES_AT_ONCE = 128;

export function messageActivities(temporal: Client) {
  return {
    /** False if the DAG has been deleted. */
    sendRequest: ({ dagId, envelope }: { dagId: string; envelope: Envelope }): Promise<boolean> =>
      signalKeeper(temporal, dagId, { name: REQUEST_SIGNAL, payload: envelope }),

    sendCorrections: ({ dagId, message }: { dagId: string; message: CorrectionsMessage }): Promise<boolean> =>
      signalKeeper(temporal, dagId, { name: KEEPER_SIGNALS.corrections, payload: message }),

    async sendProgress({ dagId, progress }: { dagId: string; progress: RunProgress }): Promise<void> {
      await signalKeeper(temporal, dagId, { name: KEEPER_SIGNALS.progress, payload: progress });
    },

    async sendWatches({ dagId, message }: { dagId: string; message: WatchesMessage }): Promise<void> {
      if (await signalKeeper(temporal, dagId, { name: KEEPER_SIGNALS.watches, payload: message })) return;
      if (message.changes.every(({ awaits }) => !awaits)) return;
      throw ApplicationFailure.create({ message: `The DAG "${dagId}" is not deployed yet.`, category: 'BENIGN' });
    },

    /** A run that has closed needs none. */
    async sendReleases(deliveries: ReleaseDelivery[]): Promise<void> {
      const send = ({ receipt, releases }: ReleaseDelivery) =>
        ifFound(temporal.workflow.getHandle(receipt.to).signal(RUN_SIGNALS.releases, releases));
      await mapCalls(deliveries, send, RELEASES_AT_ONCE);
    },

    announceAsset: ({ project, event }: { project: string; event: AssetEvent }): Promise<void> =>
      announceAsset(temporal, project, event),

    async checkSchedule(dagId: string, onlyPause: boolean, known?: DeploymentMark): Promise<ScheduleStatus> {
      if (onlyPause && (await isSurelyUnpaused(temporal, dagId))) return { paused: false };
      const { paused = true, dropped = 0, missed = 0, deployment } = (await readSchedule(temporal, dagId)) ?? {};
      return {
        paused,
        dropped,
        missed,
        deployment: deployment && !isMarked(deployment, known) ? deployment : undefined,
      };
    },
  };
}
