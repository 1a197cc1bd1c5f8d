import { keepPreviousData, QueryClient, useMutation, useQuery } from '@tanstack/react-query';
import { createContext, use, useEffect, useState } from 'react';
import { correctClock } from '../../../base/clock.js';
import type { Info, Problem, ProblemCode } from './types.js';

export class ApiError extends Error {
  constructor(
    /** `offline`: the UI's own server does not answer. */
    readonly code: ProblemCode | 'offline',
    message: string,
  ) {
    super(message);
  }
}

// The browser's idea of being offline says nothing about a server on this machine.
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

/** How long an answer is waited for. The server answers for its health within 8 s, whatever Temporal does. */
const TIMEOUT_MS = { health: 12_000, read: 45_000, action: 90_000 };

function offline({ method }: RequestInit): ApiError {
  const unsure = method === 'POST' ? ' If it got this request, sending it again does not repeat it.' : '';
  return new ApiError('offline', `The UI’s server does not answer.${unsure}`);
}

/** A request that brings no `signal` of its own times out. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const sentAt = Date.now();
  const signal =
    init.signal ?? AbortSignal.timeout(TIMEOUT_MS[init.method ? 'action' : path === '/health' ? 'health' : 'read']);
  const response = await fetch(`/api${path}`, { ...init, signal }).catch(() => undefined);
  const date = Date.parse(response?.headers.get('date') ?? '');
  // The header has whole seconds.
  if (date) correctClock(date, sentAt - 1000, Date.now());
  if (response?.ok) return response;
  const problem = (await response?.json().catch(() => undefined)) as Problem | undefined;
  if (!problem?.error) throw offline(init);
  if (problem.error.code === 'unauthorized' && path !== '/info') void queries.refetchQueries({ queryKey: ['/info'] });
  throw new ApiError(problem.error.code, problem.error.message);
}

/** A server that stops part of the way through an answer is as good as gone. */
const jsonOf = <Data>(response: Response, init: RequestInit = {}): Promise<Data> =>
  response.json().catch(() => Promise.reject(offline(init)));

/** The server counts requests that are alike, and have the same `key`, once. */
export async function post<Result>(path: string, body: object = {}, key?: string): Promise<Result> {
  const headers = { 'Content-Type': 'application/json', ...(key && { 'Idempotency-Key': key }) };
  const init = { method: 'POST', headers, body: JSON.stringify(body) };
  return jsonOf(await request(path, init), init);
}

/** `randomUUID` is only there over TLS and on localhost. */
export const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** Milliseconds between polls: of what is changing, of what may change, and of what hardly does. */
export const PACE = { live: 1000, idle: 5000, slow: 30_000 } as const;

/** An action takes a moment to show, so everything is watched closely for this long after one. */
const AFTER_ACTION_MS = 5000;
let lastAction = -Infinity;

/** Temporal Cloud bills each question to a run, and a page may stay open all night on one that waits. */
const SLOWEST_WHILE_UNCHANGED_MS = 15_000;

interface Polled<Data> {
  value: Data;
  took: number;
  /** Its ETag, and since when that has been the same. */
  tag: string | null;
  since: number;
}

interface Polling<Data> {
  pace?: number | ((data: Data) => number);
  /** Show the last path's answer while the next is loading. */
  keep?: boolean;
  /** Ask again at once when this changes. */
  renewOn?: string;
}

/** Polls a path while the tab is visible. With no path it asks nothing. */
export function useApi<Data>(path: string | undefined, { pace = PACE.idle, keep, renewOn }: Polling<Data> = {}) {
  const { data, error, isPlaceholderData } = useQuery<Polled<Data>, ApiError>({
    queryKey: [path],
    enabled: path !== undefined,
    placeholderData: keep ? keepPreviousData : undefined,
    queryFn: async () => {
      const began = performance.now();
      const response = await request(path!);
      const value = await jsonOf<Data>(response);
      const [tag, last] = [response.headers.get('etag'), queries.getQueryData<Polled<Data>>([path])];
      return { value, took: performance.now() - began, tag, since: tag && tag === last?.tag ? last.since : began };
    },
    refetchInterval: ({ state: { data } }) => {
      if (!data) return 2 * PACE.live;
      if (performance.now() - lastAction < AFTER_ACTION_MS) return PACE.live;
      // A question is asked less often if it is slow to answer, or its answer has long been the same.
      const unchangedSeconds = Math.floor((performance.now() - Math.max(data.since, lastAction)) / 1000);
      return Math.max(
        typeof pace === 'number' ? pace : pace(data.value),
        Math.min(3 * data.took, PACE.slow),
        Math.min(Math.floor(unchangedSeconds / 20) * 1000, SLOWEST_WHILE_UNCHANGED_MS),
      );
    },
  });
  useEffect(() => {
    if (renewOn !== undefined) void queries.refetchQueries({ queryKey: [path] }, { cancelRefetch: false });
  }, [path, renewOn]);
  return { data: data?.value, error: useLastError(path, error, data !== undefined), stale: isPlaceholderData };
}

export type Answer<Data> = Pick<ReturnType<typeof useApi<Data>>, 'data' | 'error'>;

/** The cache forgets an error each time it tries again, which would make the message blink. */
function useLastError(path: string | undefined, error: ApiError | null, answered: boolean): ApiError | null {
  const [last, setLast] = useState({ path, error });
  if (error && error !== last.error) setLast({ path, error });
  return error ?? (!answered && last.path === path ? last.error : null);
}

/** Something that changes state. Once it is done, every view on the page is read again. */
export function useAction<Input = void, Result = unknown>(act: (input: Input) => Promise<Result>) {
  return useMutation<Result, Error, Input>({
    mutationFn: act,
    onSuccess: () => {
      lastAction = performance.now();
      void queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'dialog' });
    },
  });
}

const OUTAGES: ApiError['code'][] = ['offline', 'unreachable', 'no_worker'];

/** What a person decides on must hold still, so it is read once, or until an outage is over. */
function useForDialog<Result>(key: unknown[], read: (() => Promise<Result>) | undefined) {
  const { data, error, refetch } = useQuery<Result, ApiError>({
    queryKey: ['dialog', ...key],
    enabled: read !== undefined,
    gcTime: 0,
    staleTime: Infinity,
    queryFn: () => read!(),
    refetchInterval: ({ state: { error } }) => error !== null && OUTAGES.includes(error.code) && 2 * PACE.live,
  });
  return { data, error: useLastError(JSON.stringify(key), error, data !== undefined), refetch };
}

/** What an action would do. With no body it asks nothing. */
export const usePreview = <Result>(path: string, body: object | undefined) =>
  useForDialog([path, body], body && (() => post<Result>(path, { ...body, dryRun: true })));

/** A path's answer as it was when a dialog opened. With no path it asks nothing. */
export const useSnapshot = <Data>(path: string | undefined) =>
  useForDialog([path], path === undefined ? undefined : async () => jsonOf<Data>(await request(path)));

export const InfoContext = createContext<Info | undefined>(undefined);
export const useInfo = (): Info | undefined => use(InfoContext);
