import { setTimeout as sleep } from 'node:timers/promises';
import { TempodagError } from '../errors.js';
import type { Observation } from '../protocol/observation.js';
import { lineageEvent } from './lineage-event.js';

const MAX_QUEUED = 10_000;
const REQUEST_TIMEOUT_MS = 5000;
const FLUSH_WITHIN_MS = 2000;
const RETRY_MS = { first: 200, longest: 10_000 };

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
    url.pathname = `${url.pathname}/${read('ENDPOINT') ?? 'api/v1/lineage'}`.replace(/\/+/g, '/');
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
      for (let pause = RETRY_MS.first; !(await this.send(body)); pause = Math.min(pause * 2, RETRY_MS.longest)) {
        await sleep(pause, undefined, { signal }).catch(() => {});
        if (signal.aborted) return this.notify(`${this.queue.length + 1} lineage events were never sent.`);
      }
    }
    this.sending = undefined;
  }

  /** False if it is worth trying again. */
  private async send(body: string): Promise<boolean> {
    const { url, apiKey } = this.collector;
    try {
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body,
        redirect: 'manual',
        signal: AbortSignal.any([this.stopped.signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]),
      });
      await response.arrayBuffer();
      if (response.ok) this.troubled = false;
      else this.complain(`answered ${response.status}`);
      return response.status < 500 && response.status !== 429;
    } catch {
      this.complain('cannot be reached');
      return false;
    }
  }

  private complain(problem: string): void {
    if (!this.troubled) this.notify(`The OpenLineage collector at ${this.collector.url.host} ${problem}.`);
    this.troubled = true;
  }
}
