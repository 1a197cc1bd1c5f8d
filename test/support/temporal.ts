import { openContext } from '../../src/temporal/connect.js';
import { readKeeper } from '../../src/temporal/keeper.js';
import { cleanUpLater } from './cleanup.js';
import type { TestProject } from './project.js';

async function contextOf(project: TestProject) {
  const context = await openContext(project.clientOptions, project.dir);
  cleanUpLater(() => context.close());
  return context;
}

/** The part of the project's store that is its namespace's. */
export const storeOf = async (project: TestProject) => (await contextOf(project)).store;

/** Temporal's own client, for what tempodag's does not show. */
export async function temporalOf(project: TestProject) {
  const context = await contextOf(project);
  const { workflow } = context.temporal;

  return {
    client: context.temporal,
    ledger: async (dagId: string) => (await readKeeper(context.temporal, dagId))?.state,
    describe: (workflowId: string) => workflow.getHandle(workflowId).describe(),
    terminate: (workflowId: string) => workflow.getHandle(workflowId).terminate(),
    /** The events of each execution that has continued as new, and of the latest, oldest first. */
    async histories(workflowId: string) {
      const histories = [];
      let execution: string | undefined;
      do {
        const { events } = await workflow.getHandle(workflowId, execution).fetchHistory();
        histories.unshift(events);
        execution = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
      } while (execution);
      return histories;
    },
  };
}

/** Leaves out the copy of a run's record, which is an activity only if the local try took too long. */
export const isOfUserCode = ({ activityType }): boolean => !activityType.name.startsWith('keepRecord');
