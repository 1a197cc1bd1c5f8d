import { setDefaultSignalHandler } from '@temporalio/workflow';
import { changesIn, type HistoryStart } from '../../src/protocol/history.js';
import { MEMO_KEY } from '../../src/protocol/run.js';
import type { Signal } from '../../src/protocol/service.js';
import { HOUR } from '../../src/timetable/units.js';
import type { Handover } from '../handover.js';
import { Loop } from '../loop.js';
import { historyIsLong, system } from '../system.js';

/** Readers find changes here too, and waiting for more makes fewer files to read. */
const LONGEST_WAIT_MS = HOUR;
/** The size of one file, unless a single change is larger. */
const FILE_CHARACTERS = 256 * 1024;

/** How many of these signals fit in one file. */
function fitting(signals: Signal[]): number {
  let size = 0;
  const over = signals.findIndex((signal) => (size += JSON.stringify(signal).length) > FILE_CHARACTERS);
  return over < 0 ? signals.length : Math.max(over, 1);
}

/** Takes the changes that people make to a project. Each execution moves one file of them to the store. */
export async function tempodagHistory(handover: Handover, start: HistoryStart): Promise<never> {
  const { state, backlog: inbox = [] } = start;
  const loop = new Loop();
  setDefaultSignalHandler((name, payload) => {
    inbox.push({ name, payload });
    loop.nudge();
  });
  let dueAt = Infinity;
  let stage = 'gathering' as 'gathering' | 'filing' | 'filed';

  async function file(): Promise<void> {
    const count = fitting(inbox);
    const changes = changesIn(inbox.slice(0, count));
    if (changes.length > 0) state.lastFile = await system(state.project).fileChanges(state.project, changes);
    inbox.splice(0, count);
    stage = 'filed';
  }

  // A file that a handover cuts short is written again, and readers know a repeat by its id.
  while (!handover.tryBegin() && stage !== 'filed') {
    if (stage === 'gathering' && inbox.length > 0) {
      dueAt = Math.min(dueAt, Date.now() + LONGEST_WAIT_MS);
      if (Date.now() >= dueAt || historyIsLong() || fitting(inbox) < inbox.length) {
        stage = 'filing';
        loop.track(file());
      } else loop.wakeBy(dueAt);
    }
    await loop.next();
  }
  return handover.continueAsNew({ [MEMO_KEY]: state }, { state, backlog: inbox } satisfies HistoryStart);
}
