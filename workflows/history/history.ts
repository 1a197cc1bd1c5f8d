import { setDefaultSignalHandler } from '@temporalio/workflow';
import { type Change, changeSignal, type HistoryStart } from '../../src/protocol/history.js';
import { MEMO_KEY } from '../../src/protocol/run.js';
import { HOUR } from '../../src/timetable/units.js';
import { readOrWarn } from '../door.js';
import type { Handover } from '../handover.js';
import { Loop } from '../loop.js';
import { historyIsLong, system } from '../system.js';

/** Readers find changes here too, and waiting for more makes fewer files to read. */
const LONGEST_WAIT_MS = HOUR;
/** The size of one file, unless a single change is larger. */
const FILE_CHARACTERS = 256 * 1024;

/** How many of these changes fit in one file. */
function fitting(changes: Change[]): number {
  let size = 0;
  const over = changes.findIndex((change) => (size += JSON.stringify(change).length) > FILE_CHARACTERS);
  return over < 0 ? changes.length : Math.max(over, 1);
}

/** Takes the changes that people make to a project. Each execution moves one file of them to the store. */
export async function tempodagHistory(handover: Handover, start: HistoryStart): Promise<never> {
  const { state, backlog: inbox = [] } = start;
  const changes: Change[] = [];
  const loop = new Loop();
  setDefaultSignalHandler((name, payload) => {
    inbox.push({ name, payload });
    loop.nudge();
  });
  let dueAt = Infinity;
  let stage = 'gathering' as 'gathering' | 'filing' | 'filed';

  async function file(): Promise<void> {
    const batch = changes.slice(0, fitting(changes));
    if (batch.length > 0) state.lastFile = await system(state.project).fileChanges(state.project, batch);
    changes.splice(0, batch.length);
    stage = 'filed';
  }

  // A file that a handover cuts short is written again, and readers know a repeat by its id.
  while (!handover.tryBegin() && stage !== 'filed') {
    for (const signal of inbox.splice(0)) {
      const message = readOrWarn('history', signal);
      if (message?.name === 'change') changes.push(message.payload.change);
    }
    if (stage === 'gathering') {
      if (changes.length > 0) dueAt = Math.min(dueAt, Date.now() + LONGEST_WAIT_MS);
      if (Date.now() >= dueAt || historyIsLong() || fitting(changes) < changes.length) {
        stage = 'filing';
        loop.track(file());
      } else loop.wakeBy(dueAt);
    }
    await loop.next();
  }
  const backlog = [...changes.map(changeSignal), ...inbox];
  return handover.continueAsNew({ [MEMO_KEY]: state }, { state, backlog } satisfies HistoryStart);
}
