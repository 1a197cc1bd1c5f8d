// What runs inside one run, how often, and on what inputs.
import type { PlanTask } from '../../../../src/protocol/plan.js';
import { asksToRun, type History, isMark, type PastRun } from '../history.js';
import { broken, type Invariant } from './invariant.js';

const namesIn = ({ runId, work: { request } }): string[] =>
  request.type === 'attempt'
    ? request.instances.map(({ item }) => `${runId} ${request.taskId}[${item?.key ?? ''}]`)
    : [];

const outcomesOf = ({ result }) => result?.outcomes ?? [];

class Counts extends Map<string, number> {
  of = (name: string) => this.get(name) ?? 0;
  add = (name: string) => this.set(name, this.of(name) + 1);
}

function isBelow(tasks: PlanTask[], id: string, top: string): boolean {
  const parents = tasks.find((task) => task.id === id)?.parents ?? [];
  return id === top || parents.some((parent) => isBelow(tasks, tasks[parent].id, top));
}

/** How many times people have asked for something that can redo this task. */
function timesAsked(history: History, run: PastRun, taskId: string): number {
  const [plan, ...edits] = history.plansOf(run.dagId);
  const reaches = ({ tasks, ancestors }) =>
    edits.length > 0 || ancestors || tasks.length === 0 || tasks.some((top) => isBelow(plan.tasks, taskId, top));
  // A mark can let tasks run, and their teardown then follows them again.
  const mayBeTeardown = !history.always(run.dagId, taskId, ({ teardown }) => !teardown);
  const redoes = (request) =>
    isMark(request) ? mayBeTeardown : asksToRun(request) && (!request.selection || reaches(request.selection));
  return history.about(run, redoes).length + run.repairs.size;
}

export const aRecordedTaskDoesNotRunAgain: Invariant = ({ history }) => {
  const successes = new Counts();
  return {
    work_settled(event) {
      const names = namesIn(event);
      outcomesOf(event.settlement).forEach(
        ({ state }, position) => state === 'success' && successes.add(names[position]),
      );
    },
    work_sent(event) {
      for (const name of namesIn(event).filter(successes.of)) {
        const asked = timesAsked(history, history.runs.get(event.runId), event.work.label);
        if (successes.of(name) > asked) broken(event.runId, `runs ${name} again, which has a recorded result`);
      }
    },
  };
};

export const aTaskNeverRunsBesideItself: Invariant = () => {
  const running = new Set<string>();
  // A terminated pass's tasks stop only at their next heartbeat, so passes are judged apart.
  const names = (event) => namesIn({ ...event, runId: event.chain });
  return {
    work_began(event) {
      for (const name of names(event)) {
        if (running.has(name)) broken(event.runId, `runs ${name} twice at once`);
        running.add(name);
      }
    },
    work_stopped: (event) => names(event).forEach((name) => running.delete(name)),
  };
};

export const aLostWorkerIsNoFailure: Invariant = ({ history }) => {
  const [failures, losses] = [new Counts(), new Counts()];
  return {
    work_settled(event) {
      const { stopped } = event.settlement;
      const outcomes = outcomesOf(event.settlement);
      namesIn(event).forEach((name, position) => {
        if (outcomes[position]?.state === 'failed') failures.add(name);
        if (!outcomes[position] && (stopped === 'lost' || stopped === 'unheard')) losses.add(name);
      });
    },
    pass_closed({ runId, record: { plan, tasks, halt } }) {
      const run = history.runs.get(runId);
      plan.tasks.forEach(({ id, each, policy = 0 }, position) => {
        const { state, error } = tasks[position];
        if (each || state !== 'failed') return;
        const name = `${runId} ${id}[]`;
        if (error.name === 'ProcessLost' && losses.of(name) < 3) broken(runId, `gave up on ${id} before three losses`);
        const isPlain = !halt && run.passes.length === 1 && history.plansOf(run.dagId).length === 1;
        const tries = plan.policies[policy].retries + 1;
        if (error.name !== 'Broken' || !isPlain) return;
        if (failures.of(name) < tries) broken(runId, `failed ${id} with retries left`);
        if (failures.of(name) > tries * (1 + timesAsked(history, run, id))) broken(runId, `retried ${id} too often`);
      });
    },
  };
};

export const aTaskGetsItsParentsResults: Invariant = ({ history }) => {
  /** By the number that makes an output unique: whose it is, and what it was made from. */
  const origins = new Map<number, { runId: string; taskId: string; inputs }>();
  const numberOf = (value): number | undefined => value?.json?.[0];
  /** People can keep a result on purpose while its parent changes. */
  const keepsOld = (request) =>
    isMark(request) || request.selection?.descendants === false || request.selection?.ancestors;
  return {
    work_settled({ runId, work: { request }, settlement }) {
      if (request.type !== 'attempt') return;
      const { taskId, inputs } = request;
      for (const { output } of outcomesOf(settlement))
        if (output) origins.set(numberOf(output), { runId, taskId, inputs });
    },
    work_sent({ runId, work: { request } }) {
      // Making an outcome of what a call returned reads no input, and a parent may be running again by then.
      if (request.type !== 'attempt' || request.instances[0].returned) return;
      const run = history.runs.get(runId);
      const [plan, ...edits] = history.plansOf(run.dagId);
      const task = plan.tasks.find(({ id }) => id === request.taskId);
      if (edits.length > 0 || task.rule || task.teardown || history.about(run, isMark).length > 0) return;
      for (const [name, value] of Object.entries(request.inputs)) {
        const { kind, each } = plan.tasks.find(({ id }) => id === name);
        if (each || kind === 'approval' || kind === 'waitFor') continue;
        const origin = origins.get(numberOf(value));
        if (origin?.runId !== runId || origin.taskId !== name)
          broken(runId, `starts ${task.id} with no result of ${name}`);
      }
    },
    pass_closed({ runId, record: { plan, tasks, outcome } }) {
      const run = history.runs.get(runId);
      if (outcome !== 'success' || history.plansOf(run.dagId).length > 1 || history.about(run, keepsOld).length > 0)
        return;
      plan.tasks.forEach(({ id, rule, inputs = [] }, position) => {
        const origin = origins.get(numberOf(tasks[position].output));
        if (!origin || rule) return;
        for (const { name, task: parent } of inputs as { name: string; task: number }[]) {
          const isCurrent = plan.tasks[parent].each || numberOf(origin.inputs[name]) === numberOf(tasks[parent].output);
          if (!isCurrent) broken(runId, `is green, though ${id} was made from an older result of ${name}`);
        }
      });
    },
  };
};

export const aTeardownRuns: Invariant = ({ history }) => ({
  pass_closed({ runId, record: { plan, tasks }, terminated }) {
    const run = history.runs.get(runId);
    if (terminated || run.passes.length > 1 || history.plansOf(run.dagId).length > 1) return;
    const left = plan.tasks.find(({ teardown }, position) => teardown && tasks[position].state === 'cancelled');
    if (left) broken(runId, `closed without its teardown ${left.id}`);
  },
});
