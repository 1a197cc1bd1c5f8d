// The slots that a run has of pools: it takes them, hands them on to its own next tasks, and gives them back.
import { type Claim, compareRanks, type Grant } from '../../protocol/pool.js';
import type { Command } from './driver.js';
import { tokenOf, withdraw } from './jobs.js';
import { frontOf } from './lanes.js';
import { freeCapacity, instanceAt, type LiveRun, type PoolUse } from './live-run.js';
import type { Job } from './state.js';
import { isUnserved } from './unserved.js';

function allows({ terms }: PoolUse, { claim }: Job): boolean {
  const handOn = terms?.handOn ?? 'none';
  return typeof handOn === 'object' ? compareRanks(claim!, handOn) <= 0 : handOn === 'any';
}

function hold(run: LiveRun, job: Job): Job {
  run.claiming.delete(job);
  job.stage = 'granted';
  run.active++;
  return job;
}

/** Gives the slot back, and goes on waiting under a new token. */
function claimAgain({ pass, byId, changedPools }: LiveRun, job: Job): void {
  delete pass.jobs[job.id];
  pass.jobs[(job.id = ++pass.counter)] = job;
  job.claim!.token = undefined;
  for (const item of job.members as number[]) instanceAt(byId.get(job.taskId)!, item).job = job.id;
  changedPools.add(job.claim!.pool);
}

/** A slot that cannot be used at once goes back, and its task keeps its place in the pool's order. */
export function takeSlots(run: LiveRun, { pool, slots, rate, tokens, terms }: Omit<Grant, 'chain'>): void {
  const use = run.poolUses.get(pool) ?? { freed: [] };
  run.poolUses.set(pool, use);
  run.poolSizes.set(pool, { slots, rate });
  if (terms && terms.serial > (use.terms?.serial ?? -Infinity)) use.terms = terms;
  const jobs = Object.values(run.pass.jobs).filter(({ claim }) => claim?.pool === pool);
  const byToken = new Map(jobs.map((job) => [tokenOf(job), job]));
  for (const token of tokens) {
    const job = byToken.get(token);
    use.wasGranted = true;
    if (!job) run.changedPools.add(pool);
    else if (job.stage !== 'claiming') continue;
    else if (freeCapacity(run) <= 0) withdraw(run, job);
    // The pool may have judged a token that has moved by an earlier task's rank.
    else if (token !== job.id && !allows(use, job)) claimAgain(run, job);
    else run.granted.push(hold(run, job));
  }
}

/**
 * Gives a slot that has just come free to the run's best claim, if the pool's terms allow. Every claim takes the token
 * of the one before it, so a grant that is on its way still finds a claim that waits.
 */
export function handSlotOn(run: LiveRun): Job | undefined {
  for (const [pool, use] of run.poolUses) {
    if (use.freed.length === 0 || freeCapacity(run) <= 0) continue;
    const waiting = [...run.claiming].filter(({ claim }) => claim!.pool === pool);
    const [first] = waiting.sort((a, b) => compareRanks(a.claim!, b.claim!));
    if (!first || !allows(use, first)) continue;
    const tokens = [use.freed.pop()!, ...waiting.map(tokenOf)];
    waiting.forEach(({ claim }, position) => (claim!.token = tokens[position]));
    use.handedOn = true;
    return hold(run, first);
  }
  return undefined;
}

/** The next message for a pool. It gives up the slots that were not handed on. */
export function takeClaims(run: LiveRun, pool: string): Extract<Command, { type: 'claim' }> {
  const claims = Object.values(run.pass.jobs).flatMap((job): Claim[] => {
    const { claim, stage, members } = job;
    if (claim?.pool !== pool) return [];
    const { task, priority, since } = claim;
    const attempts = members.length > 1 ? members.length : undefined;
    return [{ token: tokenOf(job), task, priority, since, attempts, held: stage === 'claiming' ? undefined : true }];
  });
  let more = 0;
  for (const lane of run.lanes.values())
    if (lane.pool === pool && !isUnserved(run, lane.queue) && frontOf(lane)) more += lane.size;
  const size = run.pass.plan.pools.find(({ name }) => name === pool) ?? run.poolSizes.get(pool) ?? { slots: 1 };
  const use = run.poolUses.get(pool);
  if (use) run.poolUses.set(pool, { terms: use.terms, freed: [] });
  const handedOn = use?.freed.length === 0 && !use.wasGranted ? use.handedOn : undefined;
  return { type: 'claim', pool, size, claims, more, handedOn };
}
