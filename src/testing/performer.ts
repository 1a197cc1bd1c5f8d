import { findCallback } from '../task-runtime/callback.js';
import { findTask } from '../task-runtime/dag-index.js';
import { isExternal } from '../task-runtime/external.js';
import { ownBody } from '../task-runtime/webhook.js';
import { performWork, WorkFailure, type WorkHost } from '../task-runtime/work.js';
import { TempodagError } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { findProject } from '../base/project.js';
import type { Alert } from '../protocol/report.js';
import type { AttemptRequest, CallbackRequest, InstanceRequest, WorkRequest } from '../protocol/work.js';
import type { Dag } from '../define/spec/dag.js';
import { collectTasks } from '../define/spec/graph.js';
import { memoryStore } from '../store/memory-store.js';
import { applyMocks, type Clock } from './mocks.js';
import { secretsOf, type SimulateOptions } from './options.js';
import { type Settlement, splitName } from '../core/run/index.js';

/** Stands where the worker does: it puts requests through the same boundary, with mocks in place of their tasks. */
export class Performer {
  private readonly host: WorkHost;
  private readonly mocked: Map<string, Dag>;

  constructor(
    private readonly dag: Dag,
    private readonly options: SimulateOptions,
    private readonly clock: Clock,
  ) {
    this.host = { store: memoryStore(), root: findProject(process.cwd()).root, secrets: secretsOf(options) };
    this.mocked = applyMocks(dag, options.mocks ?? {}, { ...this.host, clock });
  }

  /** The mock of a misspelt item would let the real one run. */
  checkItems(taskId: string, keysOf: () => string[]): void {
    const wanted = [...this.mocked.keys()].map(splitName).flatMap(({ id, key }) => (id === taskId && key) || []);
    const keys = wanted.length > 0 ? keysOf() : [];
    const stray = wanted.find((key) => !keys.includes(key));
    if (stray === undefined) return;
    const fix = `Name an item by its key, as in "${taskId}[${keys[0]}]". With no \`key\` in each(), that is its position.`;
    throw new TempodagError('not_found', `Task "${taskId}" has no item "${stray}" to mock. ${fix}`);
  }

  isMocked(taskId: string): boolean {
    return this.mocked.has(taskId);
  }

  async perform(request: WorkRequest, signal: AbortSignal): Promise<Settlement> {
    const host = { ...this.host, signal };
    // As through Temporal, so that neither side can change what the other holds.
    request = JSON.parse(JSON.stringify(request)) as WorkRequest;
    try {
      if (request.type === 'keys') return { result: await performWork(this.dag, request, host) };
      if (request.type === 'callback') await performWork(this.withoutWebhook(request), request, host);
      if (request.type !== 'attempt') return {};
      const outcomes = [];
      for (const { dag, instances } of this.stretchesOf(request)) {
        if (!signal.aborted) outcomes.push(...(await this.attempt(dag, { ...request, instances }, host)));
      }
      return { result: { outcomes }, stopped: outcomes.length < request.instances.length ? 'aborted' : undefined };
    } catch (error) {
      if (signal.aborted) return { stopped: 'aborted' };
      if (error instanceof WorkFailure) return { stopped: { name: error.name, message: error.message } };
      throw error;
    }
  }

  /** The answer of the mock of a `waitFor` or an approval. */
  async ask(asked: Pick<AttemptRequest, 'run' | 'taskId' | 'parents' | 'inputs' | 'params'>): Promise<boolean> {
    const { taskId } = asked;
    const request = { type: 'attempt', pass: 0, job: 0, inlineLimit: 0, ...structuredClone(asked) } as const;
    const [outcome] = await this.attempt(
      this.mocked.get(taskId)!,
      { ...request, instances: [{ attempt: 1 }] },
      this.host,
    );
    const answer = outcome?.state === 'success' && 'json' in outcome.output ? outcome.output.json : undefined;
    if (typeof answer === 'boolean') return answer;
    const thrown = outcome?.state === 'failed' ? ` It threw: ${outcome.error.message}` : '';
    throw new TempodagError('bad_input', `The mock of the wait "${taskId}" must give true or false.${thrown}`);
  }

  /** An approval's mock stands for the approver, and not for its message. */
  private dagFor(taskId: string, { item }: InstanceRequest): Dag {
    const task = findTask(this.dag, taskId);
    if (task.kind === 'approval') return this.dag;
    const name = item ? `${taskId}[${item.key}]` : taskId;
    const mocked = this.mocked.get(name) ?? this.mocked.get(taskId);
    if (mocked || !isExternal(task)) return mocked ?? this.dag;
    const fix = `Mock it, as in mocks: { ${JSON.stringify(taskId)}: result }.`;
    throw new TempodagError(
      'bad_input',
      `"${name}" calls another application's ${task.kind}, which a simulation cannot. ${fix}`,
    );
  }

  /** A batch, cut wherever the next item has another mock. */
  private stretchesOf({ taskId, instances }: AttemptRequest) {
    const stretches: { dag: Dag; instances: InstanceRequest[] }[] = [];
    for (const instance of instances) {
      const dag = this.dagFor(taskId, instance);
      if (stretches.at(-1)?.dag !== dag) stretches.push({ dag, instances: [] });
      stretches.at(-1)!.instances.push(instance);
    }
    return stretches;
  }

  private async attempt(dag: Dag, request: AttemptRequest, host: WorkHost) {
    const { taskId } = request;
    const startedAt = this.clock().now;
    const log = (_: number, text: string) => this.options.onLog?.(taskId, text);
    // Outputs stay inline, so that a test sees them in the report whatever their size.
    const inline = { ...request, inlineLimit: LIMITS.outputBytes };
    const { outcomes } = await performWork(dag, inline, { ...host, log });
    const endedAt = this.clock().now;
    return outcomes.map((outcome) => ({ ...outcome, startedAt, endedAt }));
  }

  /** The DAG with this request's callback observed. A test must not page anyone. */
  private withoutWebhook(request: CallbackRequest): Dag {
    const real = findCallback(this.dag, request);
    const observed = {
      [request.callback.name]: (alert: Alert) => {
        this.options.onAlert?.(alert);
        return typeof real === 'function' ? real(alert) : ownBody(real, alert);
      },
    };
    const taskId = 'taskId' in request.callback ? request.callback.taskId : undefined;
    const task = collectTasks(this.dag).find(({ id }) => id === taskId);
    const changes = task ? { tasks: [{ ...task, options: { ...task.options, ...observed } }] } : observed;
    return { ...this.dag, options: { ...this.dag.options, ...changes } };
  }
}
