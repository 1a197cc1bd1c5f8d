// Picks the code that a workflow's input names, and moves workflows from frozen code to today's.
import { makeContinueAsNewFunc, patched, workflowInfo } from '@temporalio/workflow';
import { bounded } from '../src/protocol/memo.js';
import { FORMAT, fromInput, NewerFormat, RELEASE_MEMO, toInput } from '../src/protocol/release.js';
import { MEMO_KEY } from '../src/protocol/run.js';

/** The first argument of every workflow. Frozen code calls these, so they keep their names and meanings. */
export interface Handover {
  /**
   * Begins the handover if one is due, and says whether it has begun. It is due once this code is frozen and has
   * replayed its history. The workflow then starts nothing, keeps its signals unread, and continues as new.
   */
  tryBegin(): boolean;
  /** Continues as new on today's code. */
  continueAsNew(memo: Record<string, unknown>, ...args: unknown[]): Promise<never>;
}

/** A release's code, by workflow type. */
export type Workflows = Record<string, (handover: Handover, ...args: never[]) => Promise<unknown>>;

function handoverFrom(release: number): Handover {
  let begun = false;
  return {
    // The SDK remembers its answer for an id, so each workflow task asks with an id of its own.
    tryBegin: () => (begun ||= release < FORMAT && patched(`handover-${workflowInfo().historyLength}`)),
    continueAsNew: (memo, ...args) =>
      makeContinueAsNewFunc({ memo: { ...memo, [MEMO_KEY]: bounded(memo[MEMO_KEY]), ...RELEASE_MEMO } })(
        ...toInput(...args),
      ),
  };
}

export function byRelease(releases: Record<number, Workflows>, type: string) {
  return (...input: unknown[]): Promise<unknown> => {
    const { release, args } = fromInput(input);
    const workflow = releases[release]?.[type];
    if (!workflow) throw new NewerFormat(`The workflow ${workflowInfo().workflowId}`, release);
    return workflow(handoverFrom(release), ...(args as never[]));
  };
}
