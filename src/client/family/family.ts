// The client's methods for one DAG, over many.
import { collect } from '../../base/pages.js';
import type { Author } from '../../protocol/history.js';
import type { ClientContext } from '../../temporal/context.js';
import { translateFailure } from '../../temporal/failures.js';
import { nameAuthor } from '../operate/author.js';
import { awaitListing, pauseSchedule } from '../operate/lifecycle.js';
import { recorded } from '../operate/recorded.js';
import { summarizeAll } from '../read/dags.js';
import { openUnlessRetired } from '../read/open-dag.js';
import { streamRuns } from '../read/runs.js';
import type { Family, FamilySelector, RunFilter, TempodagClient } from '../types/index.js';
import { type Change, changeEach, outsiders } from './each.js';
import { type Excuse, lacksIntervals, lacksRuns } from './excuses.js';
import { findMembers } from './members.js';

export function familyOf(
  ctx: ClientContext,
  client: TempodagClient,
  author: Author,
  given: string | readonly string[] | FamilySelector,
): Family {
  const selector =
    typeof given === 'string' || Array.isArray(given) ? { ids: [given].flat() } : (given as FamilySelector);
  const fail = (error: unknown): never => {
    throw translateFailure(error, ctx);
  };
  const members = () => findMembers(ctx, selector).catch(fail);
  const authorOf = ({ by = author.by, note = author.note }: Author = {}) => nameAuthor({ by, note });

  async function change<Result>(options: Author | undefined, steps: Change<Result>) {
    authorOf(options);
    const found = await members();
    return changeEach(found, outsiders(found, ctx.project), steps);
  }

  /** For a change whose dry run is its check. */
  function tryFirst<Options extends Author & { dryRun?: boolean }, Result>(
    options: Options,
    act: (dagId: string, options: Options) => Promise<Result>,
    excuse: Excuse,
  ) {
    const check = (dagId: string) => act(dagId, { ...options, dryRun: true });
    return change(options, { check, excuse, perform: options.dryRun ? undefined : (dagId) => act(dagId, options) });
  }

  async function setPaused<Action extends 'paused' | 'resumed'>(action: Action, options?: Author) {
    const paused = action === 'paused';
    const perform = (dagId: string) =>
      recorded(ctx, authorOf(options), {
        action: paused ? 'pause' : 'resume',
        dagId,
        perform: () => pauseSchedule(ctx, dagId, paused),
      }).then(() => ({ action }), fail);
    const results = await change(options, { check: (dagId) => openUnlessRetired(ctx, dagId).catch(fail), perform });
    // Once for them all, since a namespace allows few listings.
    const changed = results.filter(({ result }) => result);
    await awaitListing(ctx, (listed) => changed.every(({ dagId }) => listed.get(dagId)?.paused === paused)).catch(fail);
    return results;
  }

  async function* runs(filter: Omit<RunFilter, 'dagId'> = {}) {
    try {
      yield* streamRuns(ctx, filter, await members());
    } catch (error) {
      fail(error);
    }
  }

  return {
    dags: async () => summarizeAll(ctx, await members()).catch(fail),
    runs: (filter) => collect(runs(filter)),
    streamRuns: runs,
    gaps: async (range) =>
      changeEach(await members(), new Map(), {
        check: (dagId) => client.gaps(dagId, range),
        excuse: lacksIntervals(range),
      }),
    backfill: (options) => tryFirst(options, (dagId, own) => client.backfill(dagId, own), lacksIntervals(options)),
    rerun: (dates, options = {}) =>
      tryFirst(options, (dagId, own) => client.rerun(dagId, dates, own), lacksRuns(dates)),
    mark: (dates, options) =>
      tryFirst(
        options,
        (dagId, own) => client.mark(dagId, dates, own),
        (options.tasks?.length ? lacksRuns : lacksIntervals)(dates),
      ),
    pause: (options) => setPaused('paused', options),
    resume: (options) => setPaused('resumed', options),
  };
}
