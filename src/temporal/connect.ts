import {
  Client,
  Connection,
  type ConnectionOptions,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  isRetryableError,
  makeGrpcRetryInterceptor,
  type WorkflowClientInterceptor,
} from '@temporalio/client';
import type { ClientContext } from './context.js';
import { TempodagError } from '../base/errors.js';
import { proxyChannelArgs } from '../base/proxy.js';
import { findProject } from '../base/project.js';
import { namespaceStore } from '../store/namespace-store.js';
import { openStore } from '../store/open.js';
import { WORKFLOW_TYPES } from '../protocol/names.js';
import { followClock } from './clock.js';
import { checkNamespace, refuseOldNode } from './requirements.js';
import { dataConverter } from './codec.js';
import { GRPC, isRateLimit, translateFailure, unknownNamespace } from './failures.js';
import { loadSettings, type Settings } from './settings.js';
import { loadUserCodec } from './user-codec.js';
import type { ClientOptions } from '../protocol/client-options.js';

const CONNECT_TIMEOUT_MS = 6000;
const CALL_TIMEOUT_MS = 15_000;
/** About two seconds of backoff. The SDK's own ten attempts take half a minute. */
const ATTEMPTS = 5;
/** About two minutes. A deploy of many DAGs then goes at whatever rate the namespace allows. */
const ATTEMPTS_WHEN_RATE_LIMITED = 25;
/** Calls that the server may rightly hold open, or that wait for a workflow task. Keepalive pings notice a dead server during these. */
const LONG_POLL =
  /\/(Poll\w+|GetWorkflowExecutionHistory|UpdateWorkflowExecution|ExecuteMultiOperation|QueryWorkflow|DescribeSchedule)$/;
/** A Schedule's description waits behind every Schedule that is due, and the server gives up on it after 30 seconds. */
const DESCRIBE_RETRIES = 3;

type NextCall = Parameters<ReturnType<typeof makeGrpcRetryInterceptor>>[1];

/** The SDK retries from a timer, where the throw of a connection that has closed since would end the process. */
function unlessClosed(next: NextCall): NextCall {
  let calls = 0;
  return (options) => {
    try {
      calls++;
      return next(options);
    } catch (error) {
      if (calls === 1) throw error;
      const status = { code: GRPC.cancelled, details: (error as Error).message };
      const refused: Partial<ReturnType<NextCall>> = {
        start: (metadata, listener) => listener?.onReceiveStatus?.({ ...status, metadata }),
        sendMessage() {},
        halfClose() {},
      };
      return refused as ReturnType<NextCall>;
    }
  };
}

/** For one call. */
const retrying = (retriesWhenLate: number) =>
  makeGrpcRetryInterceptor({
    ...defaultGrpcRetryOptions(),
    retryableDecider: (attempt, status) =>
      status.code === GRPC.deadlineExceeded
        ? retriesWhenLate-- > 0
        : isRetryableError(status) && attempt < (isRateLimit(status) ? ATTEMPTS_WHEN_RATE_LIMITED : ATTEMPTS),
  });

function interceptors(): ConnectionOptions['interceptors'] {
  return [
    (options, next) => {
      const { path } = options.method_definition;
      const mayWait = options.deadline !== undefined || LONG_POLL.test(path);
      const timed: NextCall = (attempt) => next({ ...attempt, deadline: Date.now() + CALL_TIMEOUT_MS });
      const retry = retrying(path.endsWith('/DescribeSchedule') ? DESCRIBE_RETRIES : 0);
      return retry(options, unlessClosed(mayWait ? next : timed));
    },
  ];
}

function createConnection(settings: Settings): Connection {
  try {
    return Connection.lazy({
      ...settings.connection,
      interceptors: interceptors(),
      channelArgs: {
        // A page of a history can pass gRPC's 4 MB. The SDK means to allow this much, but leaves out the prefix.
        'grpc.max_receive_message_length': 128 * 1024 * 1024,
        ...proxyChannelArgs(settings.connection.address),
        'grpc.initial_reconnect_backoff_ms': 200,
        'grpc.max_reconnect_backoff_ms': 1000,
        // Temporal drops a client that pings more often than every ten seconds.
        'grpc.keepalive_time_ms': 12_000,
        'grpc.keepalive_timeout_ms': 8000,
      },
    });
  } catch (cause) {
    const reason = (cause as Error).message;
    const message = `Cannot use the settings for Temporal at ${settings.connection.address}: ${reason}.`;
    throw new TempodagError('bad_input', `${message} Check the certificates and the TEMPORAL_* variables.`, { cause });
  }
}

/** The SDK decodes the memo of whatever it describes, and another application's may be encrypted. */
const ownMemosOnly: WorkflowClientInterceptor = {
  async describe(input, next) {
    const described = await next(input);
    const info = described.workflowExecutionInfo;
    if (info && !Object.values<string>(WORKFLOW_TYPES).includes(info.type?.name ?? '')) info.memo = undefined;
    return described;
  },
};

/** Connects, and checks that the namespace exists. `from` is a path inside the project. */
export async function openContext(
  options: ClientOptions,
  from = process.cwd(),
): Promise<ClientContext & { close(): Promise<void> }> {
  refuseOldNode();
  const project = findProject(from);
  const wholeStore = openStore(options.store, project.root);
  const settings = loadSettings(options);
  const userCodec = await loadUserCodec();
  const { namespace } = settings;
  const server = { address: settings.connection.address, namespace };
  const connection = createConnection(settings);
  let namespaceId: string;
  try {
    namespaceId = await connection.withDeadline(Date.now() + CONNECT_TIMEOUT_MS, () =>
      checkNamespace(connection, namespace),
    );
  } catch (error) {
    await connection.close();
    throw isGrpcServiceError(error) && error.code === GRPC.notFound
      ? unknownNamespace(server, error)
      : translateFailure(error, { ...server, apiKey: settings.connection.apiKey });
  }
  const store = namespaceStore(wholeStore, namespaceId);
  const temporal = new Client({
    connection,
    namespace,
    dataConverter: dataConverter(store, userCodec),
    interceptors: { workflow: [ownMemosOnly] },
  });
  const stopClock = await followClock(temporal);
  return {
    ...server,
    temporal,
    store,
    project: options.project ?? project.name,
    close() {
      stopClock();
      return connection.close();
    },
  };
}
