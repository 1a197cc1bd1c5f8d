import { setTimeout as sleep } from 'node:timers/promises';
import { TempodagError } from '../../base/errors.js';
import type { Observation } from '../../protocol/observation.js';
import { timeLimit } from '../../base/time-limit.js';
import { lineageEvent } from './lineage-event.js';

const MAX_QUEUED = 10_000;
const REQUEST_TIMEOUT_MS = 5000;
const FLUSH_WITHIN_MS = 2000;
/** A collector that is up may fail on one event every time, and that event must not hold up all the others. */
const TRIES_ON_ERROR = 4;
const RETRY_MS = { first: 200, longest: 10_000 };
const BUSY_OR_DOWN = [429, 502, 503, 504];

export interface Collector {
  url: URL;
  apiKey?: string;
  /** Of jobs. Default: the project. */
  namespace?: string;
}

/** Sends events to an OpenLineage collector, in order and in the background. While it is down, the newest are kept. */
export class Lineage {
  private readonly queue: string[] = [];
  private readonly stopped = new AbortController();
  private sending?: Promise<void>;
  /** Trouble is told once, until an event gets through. */
  private troubled = false;

  constructor(
    private readonly collector: Collector,
    private readonly notify: (message: string) => void,
  ) {}

  /** From the variables that OpenLineage's own clients read. Undefined if they name no collector. */
  static fromEnvironment(notify: (message: string) => void, env = process.env): Lineage | undefined {
    const read = (name: string) => env[`OPENLINEAGE_${name}`]?.trim() || undefined;
    const base = read('URL');
    if (!base || read('DISABLED')?.toLowerCase() === 'true') return undefined;
    const url = URL.canParse(base) ? new URL(base) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username) {
      const fix = 'Write it as in http://localhost:5000, with any key in OPENLINEAGE_API_KEY.';
      throw new TempodagError('bad_input', `OPENLINEAGE_URL is not a plain http or https URL. ${fix}`);
    }
    const [endpoint, query] = `/${read('ENDPOINT') ?? 'api/v1/lineage'}`.split('?') as [string, string?];
    const tidy = (path: string) => path.replace(/\/+/g, '/');
    const path = url.pathname.replace(/\/+$/, '');
    // People often paste the whole address.
    url.pathname = tidy(path.endsWith(tidy(endpoint)) ? path : path + endpoint);
    if (query) url.search = query;
    return new Lineage({ url, apiKey: read('API_KEY'), namespace: read('NAMESPACE') }, notify);
  }

  observe(observation: Observation): void {
    const event = lineageEvent(observation, this.collector.namespace);
    if (!event) return;
    if (this.queue.push(JSON.stringify(event)) > MAX_QUEUED) this.queue.shift();
    this.sending ??= this.sendAll();
  }

  /** Sends what it can in a moment, and drops the rest. */
  async stop(): Promise<void> {
    const timer = setTimeout(() => this.stopped.abort(), FLUSH_WITHIN_MS);
    await this.sending;
    clearTimeout(timer);
  }

  private async sendAll(): Promise<void> {
    const { signal } = this.stopped;
    for (let body; (body = this.queue.shift());) {
      for (let pause = RETRY_MS.first, errors = 0; ; pause = Math.min(pause * 2, RETRY_MS.longest)) {
        const result = await this.send(body);
        if (result === 'done' || (result === 'error' && ++errors === TRIES_ON_ERROR)) break;
        await sleep(pause, undefined, { signal }).catch(() => {});
        if (signal.aborted) return this.notify(`${this.queue.length + 1} lineage events were never sent.`);
      }
    }
    this.sending = undefined;
  }

  /** An event that is refused is `done` too, since it would be refused again. */
  private async send(body: string): Promise<'done' | 'error' | 'down'> {
    const { url, apiKey } = this.collector;
    try {
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body,
        redirect: 'manual',
        signal: timeLimit(this.stopped.signal, REQUEST_TIMEOUT_MS),
      });
      await response.arrayBuffer();
      if (response.ok) this.troubled = false;
      else this.complain(`answered ${response.status}`);
      if (BUSY_OR_DOWN.includes(response.status)) return 'down';
      return response.status < 500 ? 'done' : 'error';
    } catch {
      this.complain('cannot be reached');
      return 'down';
    }
  }

  private complain(problem: string): void {
    if (!this.troubled) this.notify(`The OpenLineage collector at ${this.collector.url.host} ${problem}.`);
    this.troubled = true;
  }
}
