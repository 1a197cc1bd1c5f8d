// What a run cannot see of its calls to another application.
import { ApplicationFailure, type Client } from '@temporalio/client';
import type { ExternalRef } from '../../src/protocol/external.js';
import { findTrouble, inspectWorkflow, troubleOfWorker } from '../../src/temporal/external.js';
import { ifFound } from '../../src/temporal/service.js';

export function externalActivities(temporal: Client) {
  return {
    /**
     * Says why the workflow cannot start, or nothing once it has. Until either is known it fails, since Temporal's
     * retries add nothing to the run's history.
     */
    async awaitExternalStart(call: ExternalRef): Promise<string | undefined> {
      const workflow = await inspectWorkflow(temporal, call.id);
      if (workflow.hasBegun) return undefined;
      const trouble = troubleOfWorker(call, workflow);
      if (trouble) return trouble.text;
      throw ApplicationFailure.create({ message: `No worker has taken up ${call.id} yet.`, category: 'BENIGN' });
    },

    /** Says what held up a call that is no longer wanted. A workflow that never began cannot heed a cancel, and is ended. */
    async giveUpExternal(call: ExternalRef): Promise<string | undefined> {
      const trouble = await findTrouble(temporal, call);
      const workflow = call.kind === 'workflow' ? await inspectWorkflow(temporal, call.id) : undefined;
      if (workflow && !workflow.hasBegun) {
        const reason = 'It had not begun when the tempodag task that started it gave it up.';
        await ifFound(temporal.workflow.getHandle(call.id, workflow.runId).terminate(reason));
      }
      return trouble?.text;
    },
  };
}
